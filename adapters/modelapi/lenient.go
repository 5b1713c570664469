package modelapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"towel/bot/port"
	"towel/internal/cache"
	"towel/internal/codec"
)

// refusalMemory is how long a feature is left out before it is offered again.
const refusalMemory = time.Hour

type call struct {
	port.Request
	onText func(string)
}

// feature is a part of a call that a model can answer without.
type feature struct {
	// names are what servers call it when they refuse it.
	names []string
	// drop reports whether the call had it.
	drop func(*call) bool
	// particular features may be refused for their content, so the next call tries again.
	particular bool
}

var features = []feature{
	{names: []string{"response_format", "json_schema", "jsonschema", "output_config.format", "output format", "json mode", "grammar"},
		drop: func(c *call) bool { had := c.Schema != nil; c.Schema = nil; return had }},
	{names: []string{"signature"}, drop: dropOpaque, particular: true},
	{names: []string{"temperature"}, drop: func(c *call) bool { return unset(&c.Temperature) }},
	{names: []string{"top_p"}, drop: func(c *call) bool { return unset(&c.TopP) }},
	{names: []string{"seed"}, drop: func(c *call) bool { return unset(&c.Seed) }},
	{names: []string{"thinking", "effort"}, drop: func(c *call) bool { return unset(&c.Thinking) }},
	{names: []string{"stream_options", "to stream", "streaming"}, drop: func(c *call) bool { had := c.onText != nil; c.onText = nil; return had }},
	{names: []string{"image", "vision", "multimodal", "pdf", "file", "document", "mime", "content"}, drop: dropFiles, particular: true},
}

func unset[T comparable](field *T) (had bool) {
	var zero T
	had, *field = *field != zero, zero
	return had
}

func dropOpaque(c *call) (had bool) {
	c.Messages = slices.Clone(c.Messages)
	for i := range c.Messages {
		had = unset(&c.Messages[i].Opaque) || had
	}
	return had
}

func dropFiles(c *call) (had bool) {
	c.Messages = slices.Clone(c.Messages)
	for i, m := range c.Messages {
		for _, file := range m.Files {
			m.Text += fmt.Sprintf("\n\n[The attached file %q is left out: this model cannot read it. Say so in your answer.]", file.Name)
			had = true
		}
		m.Files = nil
		c.Messages[i] = m
	}
	return had
}

type lenient struct {
	port.Provider
	refused *cache.Expiring[setup, []feature]
}

// setup includes the settings, since it may be one value that is refused.
type setup struct{ model, schema, sampling string }

// Lenient sends a call again without any optional feature that the server names
// in refusing it. No list could say what each model behind each URL takes, and
// a refusal costs nothing.
func Lenient(provider port.Provider) port.Provider {
	return lenient{provider, cache.NewExpiring[setup, []feature](256, refusalMemory)}
}

func (l lenient) Generate(ctx context.Context, r port.Request, onText func(string)) (port.Reply, error) {
	c, key := call{r, onText}, setup{r.Model, string(r.Schema), string(codec.Encode(r.Sampling))}
	refused, _ := l.refused.Get(key)
	for _, f := range refused {
		f.drop(&c)
	}
	for {
		reply, err := l.Provider.Generate(ctx, c.Request, c.onText)
		refusal := BadRequest(err)
		if refusal == nil {
			return reply, err
		}
		i := slices.IndexFunc(features, func(f feature) bool { return refusal.Mentions(f.names...) && f.drop(&c) })
		if i < 0 {
			return reply, err
		}
		if !features[i].particular {
			refused = append(slices.Clip(refused), features[i])
			l.refused.Add(key, refused)
		}
	}
}

// BadRequest returns the refusal in err if it is about the form of the request.
func BadRequest(err error) *Refusal {
	refusal, ok := errors.AsType[*Refusal](err)
	if ok && port.FailureOf(err).Kind == port.Permanent &&
		(refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusUnprocessableEntity) {
		return refusal
	}
	return nil
}
