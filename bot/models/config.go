package models

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Config is the models section of towel.yaml.
type Config struct {
	// Default is a chain of aliases or endpoint:model, tried in order.
	Default   yamldoc.At[[]string]            `yaml:"default"`
	Endpoints map[string]Endpoint             `yaml:"endpoints"`
	Aliases   map[string]yamldoc.At[[]string] `yaml:"aliases"`
	// Prices and Windows are by endpoint:model.
	Prices  map[string]Price `yaml:"prices"`
	Windows map[string]int64 `yaml:"contextWindows"`
	// Timeout bounds one attempt at a call.
	Timeout time.Duration `yaml:"timeout"`
	// MostCalls bounds the calls in flight in this process.
	MostCalls int `yaml:"maxConcurrent"`

	written *yamldoc.Node
}

// DecodeYAML implements yamldoc.Decoder.
func (c *Config) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	type plain Config
	n.Decode((*plain)(c), problems)
	c.written = n
}

// Check returns the mistakes that decoding leaves. Whether keys are set is left to NewCatalog.
func (c *Config) Check(vendors Vendors) (problems diag.List) {
	n := c.written
	if c.MostCalls < 0 {
		problems.Errorf(n.Get("maxConcurrent").Pos, "maxConcurrent must be above 0")
	}
	check := func(at diag.Pos, names ...string) {
		for _, name := range names {
			if err := c.checkName(name, vendors); err != nil {
				problems.Errorf(at, "%v", err)
			}
		}
	}
	for _, alias := range c.Aliases {
		check(alias.Pos, split(alias.Value...)...)
	}
	check(c.Default.Pos, slices.DeleteFunc(split(c.Default.Value...), c.isAlias)...)
	for name, price := range c.Prices {
		at := n.Get("prices").Get(name).Pos
		if check(at, name); min(price.Input, price.Output, price.cached()) < 0 {
			problems.Errorf(at, "a price cannot be below 0")
		}
	}
	for name, window := range c.Windows {
		at := n.Get("contextWindows").Get(name).Pos
		if check(at, name); window < 1 {
			problems.Errorf(at, "a context window is a number of tokens above 0")
		}
	}
	for name, endpoint := range c.Endpoints {
		at := n.Get("endpoints").Get(name).Pos
		if strings.ContainsAny(name, ":,") || name == "default" {
			problems.Errorf(at, "an endpoint's name cannot be default, or hold : or a comma")
		}
		if err := checkURL(endpoint.BaseURL); err != nil {
			problems.Errorf(at, "baseUrl %v", err)
		}
		if _, known := vendors.named(endpoint.Kind); !known {
			problems.Errorf(at, "there is no kind %.40q%s", endpoint.Kind, diag.Suggest(endpoint.Kind, vendors.names()))
		}
	}
	return problems
}

func (c *Config) isAlias(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.Aliases)), func(alias string) bool { return aliasKey(alias) == aliasKey(name) })
}

// aliasKey makes default:fast and fast the same alias.
func aliasKey(name string) string { return strings.TrimPrefix(name, "default:") }

func (c *Config) checkName(name string, vendors Vendors) error {
	endpoints := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(vendors.names(), maps.Keys(c.Endpoints)))))
	endpoint, model, _ := strings.Cut(name, ":")
	if model == "" {
		return fmt.Errorf("%q names no model; write endpoint:model, such as gemini:gemini-3.8-flash", name)
	}
	if !slices.Contains(endpoints, endpoint) {
		return fmt.Errorf("there is no endpoint %q%s", endpoint, diag.Suggest(endpoint, endpoints))
	}
	return nil
}

func checkURL(text string) error {
	if u, err := url.Parse(text); text != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("must be a URL that starts with http:// or https://")
	}
	return nil
}

// split takes lists of names, which may also be written with commas.
func split(lists ...string) []string { return recipes.Settings{Model: lists}.Models() }

// Endpoint is a server that speaks one provider's API.
type Endpoint struct {
	// Kind is the name of a Vendor.
	Kind    string `yaml:"kind,required"`
	BaseURL string `yaml:"baseUrl"`
	// KeyVariable names the environment variable that holds the key, if one is needed.
	KeyVariable string `yaml:"keyEnv"`
}

// DecodeYAML implements yamldoc.Decoder.
func (e *Endpoint) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	type plain Endpoint
	n.Decode((*plain)(e), problems)
	e.Kind = strings.ToLower(strings.TrimSpace(e.Kind))
}

// Price is in dollars for a million tokens.
type Price struct {
	Input  float64 `yaml:"input,required"`
	Output float64 `yaml:"output,required"`
	// Cached is for input that is read from the provider's cache.
	Cached *float64 `yaml:"cached"`
}

func (p Price) cached() float64 { return *cmp.Or(p.Cached, &p.Input) }
