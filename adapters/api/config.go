package api

import (
	"regexp"
	"strings"
	"time"

	"towel/bot/budget"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Config is the part of towel.yaml about programs that start runs.
type Config struct {
	Tokens named[token] `yaml:"api"`
	Hooks  named[hook]  `yaml:"hooks"`
}

// Budgets returns what each token and hook may spend, by its id as a requester.
func (c Config) Budgets() map[string]budget.Allowance {
	all := map[string]budget.Allowance{}
	for name, t := range c.Tokens {
		all[tokenSource(name)] = budget.Allowance{Setting: "api." + name + ".budget", Daily: t.Budget}
	}
	for name, h := range c.Hooks {
		all[hookSource(name)] = budget.Allowance{Setting: "hooks." + name + ".budget", Daily: h.Budget}
	}
	return all
}

// CheckRecipes warns of recipes that are not there. It takes each channel's library.
func (c Config) CheckRecipes(in func(channel string) recipes.Finder) (problems diag.List) {
	check := func(recipe, channel yamldoc.At[string]) {
		_, id := splitChannel(channel.Value)
		if inventory := in(id); recipe.Set && recipes.FindRunnable(inventory, recipe.Value) == nil {
			problems.Warnf(recipe.Pos, "no recipe %q in channel %s%s", recipe.Value, id, diag.Suggest(recipe.Value, recipes.RunnableNames(inventory)))
		}
	}
	for _, t := range c.Tokens {
		for _, channel := range t.Channels {
			for _, recipe := range t.Recipes {
				check(recipe, channel)
			}
		}
	}
	for _, h := range c.Hooks {
		check(h.Recipe, h.Channel)
	}
	return problems
}

func splitChannel(channel string) (platform, id string) {
	if platform, id, named := strings.Cut(channel, ":"); named {
		return platform, id
	}
	return "", channel
}

func tokenSource(name string) string { return "token " + name }
func hookSource(name string) string  { return "hook " + name }

// grant is what tokens and hooks have in common.
type grant struct {
	SecretEnv variable      `yaml:"secretEnv,required"`
	Approvers []string      `yaml:"approvers"`
	Budget    budget.Amount `yaml:"budget"`
	PerMinute positive      `yaml:"perMinute"`
}

// token is an entry under api.
type token struct {
	grant
	Recipes  filled[yamldoc.At[string]] `yaml:"recipes,required"`
	Channels filled[yamldoc.At[string]] `yaml:"channels,required"`
}

// hook is an entry under hooks.
type hook struct {
	grant
	Recipe  yamldoc.At[string]  `yaml:"recipe,required"`
	Channel yamldoc.At[string]  `yaml:"channel,required"`
	Params  map[string]template `yaml:"params"`
	Only    condition           `yaml:"only"`

	ThreadKey  template  `yaml:"threadKey"`
	Repeat     template  `yaml:"repeat"`
	Until      condition `yaml:"until"`
	QuietHours positive  `yaml:"quietHours"`
}

// DecodeYAML implements yamldoc.Decoder.
func (h *hook) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	type plain hook
	n.Decode((*plain)(h), problems)
	for _, key := range []string{"repeat", "until", "quietHours"} {
		if given := n.Get(key); given != nil && h.ThreadKey == "" {
			problems.Errorf(given.Pos, "%s needs a threadKey, which says what belongs in one thread", key)
		}
	}
}

// quiet is how long a thread's key must go unheard before it starts a run again.
func (h *hook) quiet() time.Duration { return time.Duration(h.QuietHours.or(24)) * time.Hour }

// named is a section that maps names to definitions.
type named[T any] map[string]T

var validName = regexp.MustCompile(`^[A-Za-z0-9][\w-]*$`)

// DecodeYAML implements yamldoc.Decoder.
func (all *named[T]) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	const longestName = 64
	n.Decode((*map[string]T)(all), problems)
	for _, field := range n.Fields {
		if !validName.MatchString(field.Key) || len(field.Key) > longestName {
			problems.Errorf(field.Pos, "%.70q cannot be a name; use up to %d letters, digits, - and _", field.Key, longestName)
		} else if field.Value.Is(yamldoc.Null) {
			problems.Errorf(field.Pos, "%s has no settings; define it or remove it", field.Key)
		}
	}
}

// filled is a list that would be of no use empty.
type filled[T any] []T

// DecodeYAML implements yamldoc.Decoder.
func (list *filled[T]) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	if n.Decode((*[]T)(list), problems); n.Is(yamldoc.List) && len(n.Items) == 0 {
		problems.Errorf(n.Pos, "an empty list allows nothing; name at least one")
	}
}

// variable is the name of an environment variable.
type variable yamldoc.At[string]

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

// DecodeYAML implements yamldoc.Decoder.
func (v *variable) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	if v.Value, v.Pos = n.String(), n.Pos; !variableName.MatchString(v.Value) {
		problems.Errorf(n.Pos, "expected the name of an environment variable, such as TOWEL_CI_TOKEN; the secret itself does not belong in this file")
	}
}

// positive is a number that is zero only if it was left out.
type positive int

// DecodeYAML implements yamldoc.Decoder.
func (p *positive) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	const most = 1_000_000
	known := len(*problems)
	if n.Decode((*int)(p), problems); len(*problems) == known && (*p < 1 || *p > most) {
		problems.Errorf(n.Pos, "expected a number from 1 to %d", most)
	}
}

func (p positive) or(fallback int) int {
	if p == 0 {
		return fallback
	}
	return int(p)
}
