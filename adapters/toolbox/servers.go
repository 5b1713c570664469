package toolbox

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"path"
	"slices"

	"towel/adapters/mcp"
	"towel/bot/port"
	"towel/bot/tools"
	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// server is an entry under mcp. Its policy is that of each of its tools, until a
// rule says otherwise.
type server struct {
	program
	endpoint
	port.ToolPolicy
	TrustHints bool          `yaml:"trustHints"`
	Only       []string      `yaml:"only"`
	Tools      *yamldoc.Node `yaml:"tools"`

	name, source string
	secrets      *secrets
	rules        []rule
}

// rule is the policy of the tools that match a glob.
type rule struct {
	glob string
	port.ToolPolicy
}

type servers []*server

// DecodeYAML implements yamldoc.Decoder.
func (all *servers) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	const longestName = 32
	for _, field := range entries(n, "server", problems) {
		s := &server{name: field.Key, source: sourceOf(field.Value)}
		field.Value.Decode(s, problems)
		templates := slices.Concat(s.program.templates(), s.endpoint.templates())
		s.secrets = secretsIn(templates)
		*all = append(*all, s)

		if len(s.name) > longestName {
			problems.Errorf(field.Pos, "a server's name begins each of its tools' names; shorten it to %d characters", longestName)
		}
		switch remote := len(s.URL.parts) > 0; {
		case remote == (len(s.Command) > 0):
			problems.Errorf(field.Pos, "%s needs either command or url", s.name)
		case remote:
			s.endpoint.check(problems)
			checkNoVariables(s.endpoint.templates(), problems)
		case len(s.Headers) > 0:
			problems.Errorf(field.Pos, "headers go with a url; give a command its secrets under env")
		}
		s.program.check(field.Pos, problems)
		checkReferences(templates, nil, problems)
		checkPolicy(s.ToolPolicy, field.Value, field.Pos, problems)
		for _, glob := range s.Only {
			checkGlob(glob, field.Value.Get("only").Pos, problems)
		}
		s.readRules(problems)
	}
}

func (s *server) readRules(problems *diag.List) {
	if s.Tools == nil {
		return
	}
	if !s.Tools.Is(yamldoc.Map) {
		problems.Errorf(s.Tools.Pos, "expected a mapping from tools' names or globs to their settings; to choose tools, use only")
	}
	for _, field := range s.Tools.Fields {
		var own port.ToolPolicy
		field.Value.Decode(&own, problems)
		checkPolicy(own, field.Value, field.Pos, problems)
		checkGlob(field.Key, field.Pos, problems)
		r := rule{field.Key, s.ToolPolicy}
		// Approvers that are named for a tool must be asked.
		if own.Restricts() {
			r.ReadOnly, r.PreApproved = false, false
		}
		field.Value.Decode(&r.ToolPolicy, new(diag.List))
		s.rules = append(s.rules, r)
	}
}

func checkGlob(glob string, at diag.Pos, problems *diag.List) {
	if _, err := path.Match(glob, ""); err != nil {
		problems.Errorf(at, "%q is no valid glob; close its [", glob)
	}
}

// policy implements mcp.Config.Policy. The first rule that matches decides, and
// then the server's own hint counts for nothing.
func (s *server) policy(tool string, hintsReadOnly bool) (policy port.ToolPolicy, wanted bool) {
	matches := func(glob string) bool {
		matched, _ := path.Match(glob, tool) // the globs have been checked
		return matched
	}
	if i := slices.IndexFunc(s.rules, func(r rule) bool { return matches(r.glob) }); i >= 0 {
		policy = s.rules[i].ToolPolicy
	} else {
		policy = s.ToolPolicy
		policy.ReadOnly = policy.ReadOnly || s.TrustHints && hintsReadOnly
	}
	return labelled(policy, tools.Worker, tools.Conversation, s.name), len(s.Only) == 0 || slices.ContainsFunc(s.Only, matches)
}

// Servers returns how to reach each MCP server. It starts none.
func (c Config) Servers(home string) (all []mcp.Config) {
	for _, s := range c.MCP {
		all = append(all, mcp.Config{
			Name: s.name, Definition: s.source, Policy: s.policy, Hide: s.secrets.hide,
			Locate: func(ctx context.Context) (mcp.Location, error) { return s.locate(ctx, home) },
		})
	}
	return all
}

// StandIns returns, for a check, a tool that stands for all those of each MCP server.
func (c Config) StandIns() (all []tools.Tool) {
	for _, s := range c.MCP {
		labels := slices.Concat([]string{s.name}, s.Labels)
		for _, r := range s.rules {
			labels = append(labels, r.Labels...)
		}
		all = append(all, tools.Unlisted(s.name+mcp.Separator, labels...))
	}
	return all
}

func (s *server) locate(ctx context.Context, home string) (mcp.Location, error) {
	if len(s.Command) > 0 {
		cmd := s.command(ctx, home, values{})
		return mcp.Location{Command: cmd, Sweep: func() { sweep(cmd) }}, s.secrets.missing()
	}
	address, badAddress := s.address(values{})
	header, badHeader := s.header(values{})
	client := &http.Client{Transport: withHeader(header), CheckRedirect: stayAtOrigin}
	return mcp.Location{URL: address, Client: client}, cmp.Or(s.secrets.missing(), badAddress, badHeader)
}

// withHeader is a transport that adds to each request.
type withHeader http.Header

func (h withHeader) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, h)
	return http.DefaultTransport.RoundTrip(request)
}
