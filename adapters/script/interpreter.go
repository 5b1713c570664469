package script

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"towel/engines/hactar"
	"towel/internal/codec"
	"towel/recipes"
)

const (
	logLinesKept = 10
	longestNote  = 200
	longestError = 2000
)

// interpreter is a JavaScript runtime that holds the vance object and nothing
// else of the outside.
type interpreter struct {
	*goja.Runtime
	path    string
	journal *journal
	// These are taken before the script can replace them.
	stringify, parse goja.Callable
	errorType        goja.Value
	// failure is what the latest call threw, if anything.
	failure goja.Value
}

func newInterpreter(program hactar.Program, j *journal) *interpreter {
	in := &interpreter{Runtime: goja.New(), path: program.Path, journal: j}
	in.SetMaxCallStackSize(deepestCall)
	in.SetParserOptions(parser.WithDisableSourceMaps) // a source map comment names a file to read
	in.SetTimeSource(func() time.Time { return j.now })
	in.SetRandSource(rand.New(rand.NewChaCha8(sha256.Sum256([]byte(program.Seed)))).Float64)
	builtIn := in.Get("JSON").ToObject(in.Runtime)
	in.stringify, _ = goja.AssertFunction(builtIn.Get("stringify"))
	in.parse, _ = goja.AssertFunction(builtIn.Get("parse"))
	in.errorType = in.Get("Error")
	must(in.Set("vance", in.vance(program)))
	return in
}

// member is a property of an object. Members are listed, not mapped, because a
// script can see their order.
type member struct {
	name  string
	value any
}

func (in *interpreter) with(object *goja.Object, members ...member) *goja.Object {
	for _, m := range members {
		must(object.Set(m.name, m.value))
	}
	return object
}

func (in *interpreter) vance(program hactar.Program) *goja.Object {
	names := []string{}
	for _, tool := range program.Tools {
		names = append(names, tool.Name)
	}
	log := in.ToValue(in.logger("")).ToObject(in.Runtime)
	return in.with(in.NewObject(),
		member{"params", in.fromJSON(program.Params)},
		member{"context", in.fromJSON(program.Context)},
		member{"log", in.with(log,
			member{"debug", in.logger("")}, member{"info", in.logger("")},
			member{"warn", in.logger("warning: ")}, member{"error", in.logger("error: ")},
		)},
		member{"tools", in.with(in.NewObject(),
			member{"call", func(tool string, args goja.Value) goja.Value {
				return in.call(hactar.Call{Tool: shorten(tool, longestNote)}, args)
			}},
			member{"list", func() goja.Value { return in.fromJSON(codec.Encode(names)) }},
			member{"has", func(tool string) bool { return slices.Contains(names, tool) }},
		)},
		member{"process", in.with(in.NewObject(),
			member{"spawn", func(args goja.Value) goja.Value { return in.call(hactar.Call{Spawn: true}, args) }},
			member{"progress", func(values ...goja.Value) { in.journal.notes.Progress = in.note(values) }},
		)},
	)
}

func (in *interpreter) call(call hactar.Call, args goja.Value) goja.Value {
	if args == nil || goja.IsUndefined(args) || goja.IsNull(args) {
		args = in.NewObject()
	}
	if call.Args = in.toJSON(args); !strings.HasPrefix(call.Args, "{") {
		panic(in.NewTypeError("a call's arguments must be an object"))
	}
	entry := in.journal.answer(call)
	if in.failure = nil; entry.Failure == "" {
		return in.fromJSON(entry.Value)
	}
	failure, err := in.New(in.errorType, in.ToValue(cmp.Or(call.Tool, "spawn")+": "+entry.Reason))
	must(err)
	in.failure = in.with(failure, member{"kind", string(entry.Failure)}, member{"data", in.fromJSON(entry.Value)})
	panic(in.failure)
}

func (in *interpreter) logger(level string) func(...goja.Value) {
	return func(values ...goja.Value) {
		line, log := level+in.note(values), in.journal.notes.Log
		in.journal.notes.Log = append(log[max(0, len(log)+1-logLinesKept):], line)
	}
}

func (in *interpreter) note(values []goja.Value) string {
	words := make([]string, len(values))
	for i, value := range values {
		if object, is := value.(*goja.Object); is && object.ClassName() != "Error" {
			_ = in.Try(func() { words[i] = in.toJSON(value) }) // a note is not worth failing for
		}
		if words[i] == "" {
			words[i] = value.String()
		}
	}
	return strings.Join(strings.Fields(shorten(strings.Join(words, " "), longestNote)), " ")
}

func shorten(text string, characters int) string { return fmt.Sprintf("%.*s", characters, text) }

// toJSON returns "" for a value that has no JSON. Like all that a script can
// call, it throws by panicking.
func (in *interpreter) toJSON(value goja.Value) string {
	text, err := in.stringify(goja.Undefined(), value)
	switch must(err); {
	case goja.IsUndefined(text):
		return ""
	case len(text.String()) > largestValue:
		panic(in.NewTypeError("the value is larger than 1 MiB as JSON"))
	case nestsTooDeep(text.String()):
		panic(in.NewTypeError("the value nests more than 64 deep"))
	}
	return text.String()
}

func nestsTooDeep(text string) bool {
	for tokens, depth := json.NewDecoder(strings.NewReader(text)), 0; depth <= deepestValue; {
		switch token, err := tokens.Token(); {
		case err != nil:
			return false
		case token == json.Delim('['), token == json.Delim('{'):
			depth++
		case token == json.Delim(']'), token == json.Delim('}'):
			depth--
		}
	}
	return true
}

func (in *interpreter) fromJSON(text []byte) goja.Value {
	if text == nil {
		return goja.Undefined()
	}
	value, err := in.parse(goja.Undefined(), in.ToValue(string(text)))
	must(err)
	return value
}

func (in *interpreter) run(source string) (report hactar.Report) {
	compiled, wrong := compile(in.path, source)
	if wrong != nil {
		return hactar.Report{Error: fmt.Sprintf("Line %d: %s", (&recipes.Source{Text: source}).At(wrong.Offset).Line, wrong.Message)}
	}
	value, err := in.RunProgram(compiled)
	if err != nil {
		return in.failed(err)
	}
	if promise := asPromise(value); promise != nil {
		switch value = promise.Result(); promise.State() {
		case goja.PromiseStatePending:
			return hactar.Report{Error: "Its result is a promise that nothing will settle."}
		case goja.PromiseStateRejected:
			return in.threw(value, "")
		}
	}
	encode, _ := goja.AssertFunction(in.ToValue(func() { report.Result = in.toJSON(value) }))
	if _, err := encode(goja.Undefined()); err != nil {
		return hactar.Report{Error: "Its result cannot be returned. " + in.failed(err).Error}
	}
	return report
}

// asPromise looks at the type first, since exporting any other object copies all of it.
func asPromise(value goja.Value) *goja.Promise {
	if value.ExportType() != reflect.TypeFor[*goja.Promise]() {
		return nil
	}
	return value.Export().(*goja.Promise)
}

func (in *interpreter) failed(err error) hactar.Report {
	if _, tooDeep := errors.AsType[*goja.StackOverflowError](err); tooDeep {
		return hactar.Report{Error: "Its functions call each other more than 2,000 deep. Look for an endless recursion."}
	}
	exception, ok := errors.AsType[*goja.Exception](err)
	if !ok {
		return hactar.Report{Error: shorten(err.Error(), longestError)}
	}
	for _, frame := range exception.Stack() {
		if frame.SrcName() == in.path {
			return in.threw(exception.Value(), fmt.Sprintf("Line %d: ", frame.Position().Line))
		}
	}
	return in.threw(exception.Value(), "")
}

func (in *interpreter) threw(value goja.Value, place string) hactar.Report {
	text := "it threw a value that has no text"
	_ = in.Try(func() { // the script's own toString may throw
		if text = value.String(); text == "[object Object]" {
			text = in.toJSON(value)
		}
	})
	text = cmp.Or(strings.TrimPrefix(text, "Error: "), "it threw an empty text")
	return hactar.Report{Error: place + shorten(text, longestError), Uncaught: in.failure != nil && in.failure.SameAs(value)}
}
