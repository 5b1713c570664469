package yamldoc

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"towel/internal/diag"
)

// Limits on one file.
const (
	MaxBytes  = 1 << 20
	MaxDepth  = 64
	maxValues = 500_000 // counted with aliases expanded
	// bytesPerValue makes a long text count for more, since repeating it is a bomb too.
	bytesPerValue = 64
)

// NewFile decodes a file as editors save it: with a byte order mark, in UTF-16,
// or with Windows line ends.
func NewFile(path string, data []byte) *diag.File {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders replace, never fail
	return &diag.File{Path: path, Text: strings.ReplaceAll(string(text), "\r\n", "\n")}
}

// Parse reads a file's one document. It returns nil if the file is empty or
// cannot be read.
func Parse(file *diag.File, problems *diag.List) *Node {
	p := parser{problems: problems, locate: func(line, col int) diag.Pos {
		return diag.Pos{File: file, Line: line, Col: col}
	}}
	return p.parse(file.Text)
}

// ParseInline reads YAML that is the text of a node. Where the text is a |
// block, positions point into the file that holds it.
func ParseInline(n *Node, problems *diag.List) *Node {
	if n.Pos.File == nil {
		return Parse(&diag.File{Path: "inline", Text: n.Text}, problems)
	}
	p := parser{problems: problems, locate: n.Locator()}
	return p.parse(n.Text)
}

// Locator returns a function that finds a line and column of a node's text in
// its file. Only a | block keeps its lines; all of another text is at its start.
func (n *Node) Locator() func(line, col int) diag.Pos {
	if !n.literal {
		return func(int, int) diag.Pos { return n.Pos }
	}
	content := strings.TrimLeft(n.Text, "\n")
	first, _, _ := strings.Cut(content, "\n")
	inFile := diag.Pos{File: n.Pos.File, Line: n.Pos.Line + 1 + len(n.Text) - len(content)}.SourceLine()
	return func(line, col int) diag.Pos {
		return diag.Pos{File: n.Pos.File, Line: n.Pos.Line + line, Col: col + len(inFile) - len(first)}
	}
}

type parser struct {
	problems *diag.List
	locate   func(line, col int) diag.Pos
	values   int
	gaveUp   bool
}

func (p *parser) parse(text string) *Node {
	if len(text) > MaxBytes {
		p.problems.Errorf(p.locate(1, 1), "the file is larger than 1 MiB; split it")
		return nil
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		before := text[:strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })]
		line := before[strings.LastIndexByte(before, '\n')+1:]
		p.problems.Errorf(p.locate(strings.Count(before, "\n")+1, utf8.RuneCountInString(line)+1), "not valid YAML: this is not UTF-8 text; save the file as UTF-8")
		return nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root *Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			p.explain(err, text)
			return nil
		}
		switch next := p.convert(document.Content[0], 1); {
		case p.gaveUp:
			return nil
		case next.Is(Null):
		case root != nil:
			p.problems.Errorf(next.Pos, "a file holds one YAML document; move this one to its own file, or write a list")
			return nil
		default:
			root = next
		}
	}
}

// jsonNumber leaves 010, 0x1F and 1_000 as text, where YAML would change them.
var jsonNumber = regexp.MustCompile(`^[-+]?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?$`)

func (p *parser) convert(y *yaml.Node, depth int) *Node {
	n := &Node{Pos: p.locate(y.Line, y.Column)}
	switch p.values++; {
	case p.gaveUp:
	case depth > MaxDepth:
		p.giveUp(n.Pos, "nested more than 64 levels deep; flatten it, or remove the alias that contains itself")
	case p.values > maxValues:
		p.giveUp(n.Pos, "the aliases expand to more than 500,000 values; use fewer of them")
	case y.Kind == yaml.AliasNode:
		return p.convert(y.Alias, depth)
	case y.Kind == yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Items = append(n.Items, p.convert(item, depth+1))
		}
	case y.Kind == yaml.MappingNode:
		n.Kind, n.Fields = Map, p.fields(y, depth)
	default:
		n.Kind, n.Text, n.literal = scalarKind(y), y.Value, y.Style&yaml.LiteralStyle != 0
		p.values += len(y.Value) / bytesPerValue
	}
	return n
}

func scalarKind(y *yaml.Node) Kind {
	switch tag := y.ShortTag(); {
	case tag == "!!null":
		return Null
	case tag == "!!bool":
		return Bool
	case (tag == "!!int" || tag == "!!float") && jsonNumber.MatchString(y.Value):
		return Number
	}
	return String
}

func (p *parser) fields(y *yaml.Node, depth int) []Field {
	var fields []Field
	var merged []*Node
	seen := map[string]diag.Pos{}
	for i := 0; i+1 < len(y.Content); i += 2 {
		p.values += len(y.Content[i].Value) / bytesPerValue
		key, value := y.Content[i], p.convert(y.Content[i+1], depth+1)
		at := p.locate(key.Line, key.Column)
		switch first, repeated := seen[key.Value]; {
		case key.ShortTag() == "!!merge" && value.Is(List):
			merged = append(merged, value.Items...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case key.Kind != yaml.ScalarNode:
			p.problems.Errorf(at, "a key must be plain text; if this is a {{ … }} template, put the whole value in quotes")
		case repeated:
			p.problems.Errorf(at, "%q is already set on line %d; keep one", key.Value, first.Line)
		default:
			seen[key.Value] = at
			fields = append(fields, Field{Key: key.Value, Pos: at, Value: value})
		}
	}
	for _, source := range merged {
		if !source.Is(Map) && !p.gaveUp {
			p.problems.Errorf(source.Pos, "<< merges mappings, and this is %s", source.Kind)
		}
		for _, field := range source.Fields {
			if _, set := seen[field.Key]; !set {
				seen[field.Key] = field.Pos
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func (p *parser) giveUp(at diag.Pos, message string) {
	p.gaveUp = true
	p.problems.Errorf(at, "%s", message)
}

var (
	syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

	// slips are the usual causes of a syntax error. The group marks the column.
	slips = []struct {
		errorSays string
		pattern   *regexp.Regexp
		advice    string
	}{
		{"", regexp.MustCompile(`^ *(\t)`), "indent with spaces, not tabs"},
		{"", regexp.MustCompile(`^[\s-]*[\w-]+:(\x{A0})`), "this is a no-break space; type an ordinary one"},
		{"cannot start", regexp.MustCompile("^(`)``"), "remove this Markdown fence, and its twin"},
		{"mapping values", regexp.MustCompile(`^[\s-]*[\w-]+: +[^"'{\[|>#].*?(:)(?: |$)`), `a value that contains ": " needs quotes around all of it`},
		{"expected ','", regexp.MustCompile(`[:,\[] *(\$)\{`), `inside { } or [ ], write ${…} in quotes: "${…}"`},
		{"expected ','", regexp.MustCompile(`[:,\[] *[^\s"'{\[:,][^"{\[:,]*?(\?)`), `inside { } or [ ], a value that contains "?" needs quotes around all of it`},
		{"cannot start", regexp.MustCompile("[:,\\[-] *([@`%])"), "a value that starts with this character needs quotes"},
	}
)

// explain reports a syntax error. The parser names only a line, often the one
// on which the enclosing block began, so the cause is sought around it.
func (p *parser) explain(err error, text string) {
	const linesSearched = 4
	line, message := 1, err.Error()
	if match := syntaxError.FindStringSubmatch(message); match != nil {
		number, _ := strconv.Atoi(match[1]) // absent for the first line
		line, message = max(number, 1), match[2]
	}
	lines := strings.Split(text, "\n")
	for i := max(line-2, 0); i < min(len(lines), line+linesSearched); i++ {
		for _, slip := range slips {
			if at := slip.pattern.FindStringSubmatchIndex(lines[i]); at != nil && strings.Contains(message, slip.errorSays) {
				p.problems.Errorf(p.locate(i+1, utf8.RuneCountInString(lines[i][:at[2]])+1), "not valid YAML: %s", slip.advice)
				return
			}
		}
	}
	p.problems.Errorf(p.locate(line, 1), "not valid YAML: %s", message)
}
