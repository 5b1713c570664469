package strategies

import (
	"slices"
	"strings"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// Gate is a condition on flags: all of All, and one of Any.
type Gate struct {
	Pos     diag.Pos
	All     []yamldoc.At[string] `yaml:"requires"`
	Any     []yamldoc.At[string] `yaml:"requiresAny"`
	AnyOf   []yamldoc.At[string] `yaml:"anyOf"` // loading moves these to Any
	Timeout Seconds              `yaml:"timeoutSeconds"`
}

func (c *compiler) gate(g *Gate) *Gate {
	if g == nil {
		return nil
	}
	if len(g.Any) > 0 && len(g.AnyOf) > 0 {
		c.Errorf(g.Pos, "anyOf and requiresAny mean the same; keep one")
	}
	g.Any, g.AnyOf = append(g.Any, g.AnyOf...), nil
	if len(g.All)+len(g.Any) == 0 {
		c.Errorf(g.Pos, "this names no flag; add requires: [flag] or anyOf: [flag, …]")
	}
	for _, flags := range [][]yamldoc.At[string]{g.All, g.Any} {
		for i := range flags {
			flags[i].Value = Key(strings.TrimPrefix(flags[i].Value, "flags."))
		}
	}
	return g
}

// Lacks returns the part of the gate that is not met, or nil if it is open.
func (g *Gate) Lacks(holds func(flag string) bool) *Gate {
	met := func(flag yamldoc.At[string]) bool { return holds(flag.Value) }
	lacking := Gate{All: slices.DeleteFunc(slices.Clone(g.All), met)}
	if !slices.ContainsFunc(g.Any, met) {
		lacking.Any = g.Any
	}
	if len(lacking.All)+len(lacking.Any) == 0 {
		return nil
	}
	return &lacking
}

// Names reports whether the gate mentions a flag.
func (g *Gate) Names(flag string) bool {
	return slices.ContainsFunc(g.flags(), func(each yamldoc.At[string]) bool { return each.Value == flag })
}

func (g *Gate) flags() []yamldoc.At[string] {
	if g == nil {
		return nil
	}
	return slices.Concat(g.All, g.Any)
}

func (g *Gate) String() string {
	all, alternatives := valuesOf(g.All), strings.Join(valuesOf(g.Any), " or ")
	if len(g.All) > 0 && len(g.Any) > 1 {
		alternatives = "(" + alternatives + ")"
	}
	if alternatives != "" {
		all = append(all, alternatives)
	}
	return strings.Join(all, " and ")
}

func valuesOf(words []yamldoc.At[string]) (values []string) {
	for _, word := range words {
		values = append(values, word.Value)
	}
	return values
}
