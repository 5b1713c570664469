// Package models turns a recipe's choice of model into calls to providers.
package models

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"towel/bot/port"
	"towel/bot/session"
)

const (
	defaultTimeout   = 5 * time.Minute
	defaultMostCalls = 256

	// assumedWindow is for a model whose context window is not known.
	assumedWindow = 128_000
	fastAlias     = "fast"
	// Rehearsal is the endpoint, and the model, that stands in for all others.
	Rehearsal = "rehearsal"
)

// Model is one model at one endpoint.
type Model struct {
	Endpoint, Name string
	Provider       port.Provider
	// Price is nil, and Window 0, if not known.
	Price  *Price
	Window int64

	fast bool // it was reached through the alias of that name
}

func (m Model) String() string { return m.Endpoint + ":" + m.Name }

func (m Model) cost(u port.Usage) session.Spend {
	spend := session.Spend{Tokens: u.Input + u.Output}
	switch p := m.Price; {
	case m.Endpoint == Rehearsal:
		return session.Spend{}
	case p == nil:
		spend.Unpriced = spend.Tokens
	default:
		spend.USD = (float64(u.Input-u.Cached)*p.Input + float64(u.Cached)*p.cached() + float64(u.Output)*p.Output) / 1e6
	}
	return spend
}

// maxTokens bounds a reply for which the recipe sets no bound. Thinking counts
// towards it, so it is generous where the window is known to allow that.
func (m Model) maxTokens() int {
	if m.Window == 0 {
		return 8192
	}
	return int(min(16_384, m.Window/4+1))
}

func (m Model) window() int64 { return cmp.Or(m.Window, assumedWindow) }

// Catalog is the models of an installation. It does not change.
type Catalog struct {
	// Default serves when a recipe chooses no model that is configured.
	Default []Model
	// Named is the models of the default and of the aliases, each once.
	Named []Model

	config    Config
	vendors   Vendors
	providers map[string]port.Provider
	aliases   map[string][]Model
	slots     slots
}

// Sources is where a catalog's models come from, besides towel.yaml.
type Sources struct {
	Vendors Vendors
	// Rehearsal serves if TOWEL_MODEL names it.
	Rehearsal port.Provider
	Getenv    func(string) string
	Client    *http.Client
}

// NewCatalog joins towel.yaml with the environment, which wins for the default model.
func NewCatalog(config Config, from Sources) (*Catalog, error) {
	if strings.HasPrefix(from.Getenv("TOWEL_MODEL"), Rehearsal) {
		return NewRehearsal(from.Rehearsal), nil
	}
	c := newCatalog(config, from.Vendors)
	if err := c.connect(from); err != nil {
		return nil, err
	}
	aliases, chosen, source := map[string][]string{}, split(from.Getenv("TOWEL_MODEL")), "TOWEL_MODEL"
	if chosen == nil {
		chosen, source = split(config.Default.Value...), "models.default in towel.yaml"
	}
	if chosen == nil {
		v, err := c.firstVendor(from.Getenv)
		if err != nil {
			return nil, err
		}
		at := v.Name + ":"
		chosen, aliases[fastAlias], aliases["deep"] = []string{at + v.Usual}, []string{at + v.Fast}, []string{at + v.Deep}
	}
	for alias, names := range config.Aliases {
		aliases[aliasKey(alias)] = split(names.Value...)
	}
	resolved := map[string][]Model{}
	var err error
	for _, alias := range slices.Sorted(maps.Keys(aliases)) {
		if resolved[alias], err = c.require(aliases[alias], alias == fastAlias); err != nil {
			return nil, fmt.Errorf("the model alias %s in towel.yaml: %w", alias, err)
		}
	}
	c.aliases = resolved
	if c.Default, err = c.require(chosen, false); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return c, nil
}

// NewRehearsal returns the catalog in which every name means the rehearsal model.
func NewRehearsal(provider port.Provider) *Catalog {
	c := newCatalog(Config{}, nil)
	c.Default = []Model{{Endpoint: Rehearsal, Name: Rehearsal, Provider: provider}}
	c.Named = c.Default
	return c
}

func newCatalog(config Config, vendors Vendors) *Catalog {
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	return &Catalog{config: config, vendors: vendors, providers: map[string]port.Provider{}, slots: slots{most: cmp.Or(config.MostCalls, defaultMostCalls)}}
}

// connect leaves out an endpoint whose key is not set, unless it needs none.
func (c *Catalog) connect(from Sources) (err error) {
	endpoints := map[string]Endpoint{}
	for _, v := range c.vendors {
		e := Endpoint{v.Name, from.Getenv(v.URLVariable), v.KeyVariable}
		if err := checkURL(e.BaseURL); err != nil {
			return fmt.Errorf("%s %w", v.URLVariable, err)
		}
		if e.BaseURL != "" && from.Getenv(v.KeyVariable) == "" {
			e.KeyVariable = ""
		}
		endpoints[v.Name] = e
	}
	maps.Copy(endpoints, c.config.Endpoints)
	c.config.Endpoints = endpoints
	for name, e := range endpoints {
		v, known := c.vendors.named(e.Kind)
		if !known {
			return fmt.Errorf("the endpoint %s in towel.yaml is of no known kind", name)
		}
		if key := strings.TrimSpace(from.Getenv(e.KeyVariable)); key != "" || e.KeyVariable == "" {
			if c.providers[name], err = v.New(e.BaseURL, key, from.Client); err != nil {
				return fmt.Errorf("the endpoint %s: %w", name, err)
			}
		}
	}
	return nil
}

func (c *Catalog) firstVendor(getenv func(string) string) (Vendor, error) {
	for _, v := range c.vendors {
		if c.providers[v.Name] != nil && getenv(v.KeyVariable) != "" && (!v.Imitated || getenv(v.URLVariable) == "") {
			return v, nil
		}
	}
	if len(c.providers) == 0 {
		return Vendor{}, c.vendors.errNoModel()
	}
	return Vendor{}, fmt.Errorf("no default model is chosen: set TOWEL_MODEL=%s:NAME, or models.default in towel.yaml", slices.Min(slices.Collect(maps.Keys(c.providers))))
}

// require resolves names that the operator wrote, all of which must work.
func (c *Catalog) require(names []string, fast bool) (chain []Model, err error) {
	for _, name := range names {
		found := c.find(name)
		if found == nil {
			endpoint, _, _ := strings.Cut(name, ":")
			return nil, cmp.Or(c.config.checkName(name, c.vendors), fmt.Errorf("%s needs a key; set %s", name, c.config.Endpoints[endpoint].KeyVariable))
		}
		for _, model := range found {
			model.fast = model.fast || fast
			chain = append(chain, model)
		}
	}
	c.Named = withNew(c.Named, chain)
	return chain, nil
}

// Chain returns the models to try, in order. Names that are not configured are
// skipped; if none is left, the default serves.
func (c *Catalog) Chain(names []string) (chain []Model) {
	for _, name := range names {
		chain = withNew(chain, c.find(name))
	}
	if chain == nil {
		return c.Default
	}
	return chain
}

func (m Model) is(other Model) bool { return m.Endpoint == other.Endpoint && m.Name == other.Name }

func (c *Catalog) find(name string) []Model {
	if chain, isAlias := c.aliases[aliasKey(name)]; isAlias {
		return chain
	}
	if name == "default" {
		return c.Default
	}
	var m Model
	m.Endpoint, m.Name, _ = strings.Cut(name, ":")
	if m.Provider = c.providers[m.Endpoint]; m.Provider == nil || m.Name == "" {
		return nil
	}
	if listing, known := c.vendors.listing(m.Name); known {
		m.Price, m.Window = &listing.Price, listing.Window
	}
	if price, known := c.config.Prices[name]; known {
		m.Price = &price
	}
	m.Window = cmp.Or(c.config.Windows[name], m.Window)
	return []Model{m}
}

func withNew(chain, more []Model) []Model {
	for _, model := range more {
		if !slices.ContainsFunc(chain, model.is) {
			chain = append(chain, model)
		}
	}
	return chain
}
