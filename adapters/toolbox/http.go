package toolbox

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"towel/bot/port"
	"towel/internal/codec"
	"towel/internal/diag"
	"towel/internal/prose"
	"towel/internal/yamldoc"
)

// endpoint is a URL with the headers that go to it.
type endpoint struct {
	URL     template            `yaml:"url"`
	Headers map[string]template `yaml:"headers"`
}

func (e endpoint) templates() []template {
	return slices.AppendSeq([]template{e.URL}, maps.Values(e.Headers))
}

var (
	hasHost = regexp.MustCompile(`^https?://[^/?#\s]`)
	// pastHost matches the start of a URL once its host is complete.
	pastHost = regexp.MustCompile(`^https?://[^/?#]+[/?#]`)
)

func (e endpoint) check(problems *diag.List) {
	var outline string
	for _, p := range e.URL.parts {
		switch {
		case p.space == "":
			outline += p.text
		case p.space != envSpace && !pastHost.MatchString(outline):
			problems.Errorf(e.URL.pos, "${%s.%s} could choose the host; put it after the first /", p.space, p.text)
			return
		case outline == "":
			outline = "https://host"
		default:
			outline += "x"
		}
	}
	if !hasHost.MatchString(outline) {
		problems.Errorf(e.URL.pos, "a url starts with https:// or http:// and a host")
	}
	for name, value := range e.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			problems.Errorf(value.pos, "%q cannot name a header; use letters, digits and -", name)
		}
	}
}

// address escapes each value for the part of the URL that it stands in.
func (e endpoint) address(v values) (string, error) {
	var address string
	for _, p := range e.URL.parts {
		switch text := textOf(v.of(p)); {
		case p.space == "" || p.space == envSpace && !pastHost.MatchString(address):
			address += text
		case strings.ContainsAny(address, "?#"):
			address += url.QueryEscape(text)
		case p.space == argsSpace && strings.Trim(text, ".") == "":
			return "", fmt.Errorf("%s is part of a path, so it cannot be empty or only dots", p.text)
		default:
			address += url.PathEscape(text)
		}
	}
	return address, nil
}

func (e endpoint) header(v values) (http.Header, error) {
	header := http.Header{}
	for name, value := range e.Headers {
		if text := strings.TrimSpace(v.text(value)); !httpguts.ValidHeaderFieldValue(text) {
			return nil, fmt.Errorf("the header %s cannot hold a line break or a control character", name)
		} else if !v.lacks(value) {
			header.Set(name, text)
		}
	}
	return header, nil
}

// request is the http part of a tool.
type request struct {
	Pos diag.Pos
	endpoint
	Method method              `yaml:"method"`
	Query  map[string]template `yaml:"query"`
	Body   *body               `yaml:"body"`
}

type method string

// Choices implements yamldoc.Enum.
func (method) Choices() []string { return []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"} }

func (r *request) templates() []template {
	if r == nil {
		return nil
	}
	return slices.Concat(r.endpoint.templates(), slices.Collect(maps.Values(r.Query)), r.Body.templates())
}

func (r *request) check(problems *diag.List) {
	switch {
	case r == nil:
	case len(r.URL.parts) == 0:
		problems.Errorf(r.Pos, `"url" is missing; add it here`)
	default:
		r.endpoint.check(problems)
		checkNoVariables(r.templates(), problems)
	}
}

func (r *request) build(ctx context.Context, v values) (*http.Request, error) {
	address, badAddress := r.address(v)
	header, badHeader := r.header(v)
	if err := cmp.Or(badAddress, badHeader); err != nil {
		return nil, err
	}
	var content []byte
	usual := method(http.MethodGet)
	if r.Body != nil {
		content, usual = codec.Encode(r.Body.fill(v)), http.MethodPost
		header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), "application/json"))
	}
	request, err := http.NewRequestWithContext(ctx, string(cmp.Or(r.Method, usual)), address, bytes.NewReader(content))
	if err != nil {
		return nil, port.WithoutURL(err)
	}
	query := url.Values{}
	for name, value := range r.Query {
		if !v.lacks(value) {
			query[name] = v.texts(value)
		}
	}
	request.Header, request.URL.RawQuery = header, strings.Trim(request.URL.RawQuery+"&"+query.Encode(), "&")
	return request, nil
}

// body is JSON whose strings are templates.
type body struct {
	node   *yamldoc.Node
	text   template
	inside []body
}

// DecodeYAML implements yamldoc.Decoder.
func (b *body) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	children := slices.Clone(n.Items)
	for _, field := range n.Fields {
		children = append(children, field.Value)
	}
	b.node, b.inside = n, make([]body, len(children))
	for i, child := range children {
		b.inside[i].DecodeYAML(child, problems)
	}
	if n.Is(yamldoc.String) {
		b.text.DecodeYAML(n, problems)
	}
}

func (b *body) templates() []template {
	if b == nil {
		return nil
	}
	all := []template{b.text}
	for _, child := range b.inside {
		all = append(all, child.templates()...)
	}
	return all
}

// fill leaves out a key whose whole value is a missing argument.
func (b *body) fill(v values) any {
	switch b.node.Kind {
	case yamldoc.String:
		return v.value(b.text)
	case yamldoc.List:
		items := make([]any, len(b.inside))
		for i, child := range b.inside {
			items[i] = child.fill(v)
		}
		return items
	case yamldoc.Map:
		fields := map[string]any{}
		for i, child := range b.inside {
			if value := child.fill(v); value != nil || child.node.Is(yamldoc.Null) {
				fields[b.node.Fields[i].Key] = value
			}
		}
		return fields
	default:
		return b.node.Value()
	}
}

// client keeps no connection alive, since net/http silently resends a GET that
// fails on a reused one, and that GET may have had side effects.
var client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}, CheckRedirect: stayAtOrigin}

// stayAtOrigin keeps headers and body, and so secrets, from any other server. Nor does
// it let a 301 turn a write into a GET, whose success would pass for the write's.
func stayAtOrigin(next *http.Request, via []*http.Request) error {
	const mostRedirects = 5
	first := via[0].URL
	dropsWrite := next.Response.StatusCode == http.StatusMovedPermanently && next.Method != via[len(via)-1].Method
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || dropsWrite || len(via) > mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func (d *definition) vetRequest(args map[string]any) error {
	_, badAddress := d.HTTP.address(values{args: args})
	_, badHeader := d.HTTP.header(values{args: args})
	return cmp.Or(badAddress, badHeader)
}

func (d *definition) runRequest(ctx context.Context, call port.ToolCall) (port.ToolResult, error) {
	request, err := d.HTTP.build(ctx, valuesOf(call))
	if err = cmp.Or(d.secrets.missing(), err); err != nil {
		return port.ToolResult{}, d.secrets.hideIn(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return port.ToolResult{}, d.secrets.hideIn(port.WithoutURL(err))
	}
	defer response.Body.Close()
	var content output
	_, err = io.Copy(&content, response.Body)
	result := resultOf(d.secrets.hide(content.String()))
	if result.Failed = response.StatusCode/100 != 2; result.Failed {
		status := fmt.Sprintf("The server answered %d %s.", response.StatusCode, http.StatusText(response.StatusCode))
		if response.StatusCode/100 == 3 {
			status += " This redirect is not followed; the operator can correct the tool's url."
		}
		result.Text = prose.Lines(status, result.Text)
	}
	return result, d.secrets.hideIn(err)
}
