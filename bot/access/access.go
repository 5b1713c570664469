// Package access says who may use Towel, where, and for what.
package access

import (
	"path"
	"slices"
	"strings"

	"towel/bot/port"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Config is the part of towel.yaml about people.
type Config struct {
	// Admins, if any, replace the platform's own.
	Admins []string `yaml:"admins"`
	// Groups name lists of people and roles.
	Groups map[string][]string `yaml:"groups"`
	Access Rules               `yaml:"access"`
}

// Rules is the access section.
type Rules struct {
	// Members is what a member may do without a grant.
	Members Level   `yaml:"members"`
	Grants  []Grant `yaml:"grants"`
	// SharedChannels are those shared with another organisation where Towel works.
	SharedChannels []string `yaml:"sharedChannels"`
	Limits         Limits   `yaml:"limits"`
}

// Level is a standing set of rights.
type Level string

// The levels. Talk is talking to Arthur, convening councils, and the commands
// that only look at or control one's own runs.
const (
	Everything Level = "everything"
	Talk       Level = "talk"
	Nothing    Level = "nothing"
)

// Choices implements yamldoc.Enum.
func (Level) Choices() []string { return []string{string(Everything), string(Talk), string(Nothing)} }

// Grant gives rights, beyond Talk, to some people in some channels. Its lists
// of verbs, recipes and tools hold names and globs.
type Grant struct {
	// Who holds people, roles and groups, or "*". Where is all channels if empty.
	Who            []string `yaml:"who,required"`
	Where          []string `yaml:"where"`
	Verbs          []string `yaml:"verbs"`
	Recipes        []string `yaml:"recipes"`
	Tools          []string `yaml:"tools"`
	WriteDocuments bool     `yaml:"writeDocuments"`
}

// DecodeYAML implements yamldoc.Decoder.
func (g *Grant) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	type plain Grant
	n.Decode((*plain)(g), problems)
	recipes.RefuseEmpty(n, problems, "where", "recipes")
}

// Policy applies a Config. Admins may do everything.
type Policy struct {
	Config
	// Public names the platforms whose members are often strangers.
	Public []string
}

// Recognise adds to a person the groups and the admin rights that the operator gives them.
func (p *Policy) Recognise(person port.Person) port.Person {
	var groups []string
	for group, members := range p.Groups {
		if person.In(members) {
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	if person.Roles = slices.Concat(person.Roles, groups); len(p.Admins) > 0 {
		person.Admin = person.Operator || person.In(p.Admins)
	}
	return person
}

// Expand replaces the names of groups in a list with their members, each once.
func (p *Policy) Expand(list []string) (ids []string) {
	for _, name := range list {
		members, isGroup := p.Groups[name]
		if !isGroup {
			members = []string{name}
		}
		for _, id := range members {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// Refusal says why a person may not use Towel in a place at all, or is empty.
func (p *Policy) Refusal(person port.Person, place port.Place, channel port.Channel) string {
	switch {
	case channel.Shared && !slices.Contains(p.Access.SharedChannels, place.Channel):
		return "I am off in channels shared with another organisation. An operator can add this one to access.sharedChannels in towel.yaml."
	case person.Outsider:
		return "I work only for members of the workspace or server that I am installed in."
	case !person.Program && p.level(place) == Nothing && !p.granted(person, place, func(Grant) bool { return true }):
		return "You have no access to me here. An operator can grant it under access in towel.yaml."
	}
	return ""
}

// level is Talk by default on a public platform, and wherever grants are written,
// since they would else mean nothing.
func (p *Policy) level(place port.Place) Level {
	switch {
	case p.Access.Members != "":
		return p.Access.Members
	case slices.Contains(p.Public, place.Platform), len(p.Access.Grants) > 0:
		return Talk
	}
	return Everything
}

func (p *Policy) granted(person port.Person, place port.Place, gives func(Grant) bool) bool {
	return person.Admin || p.level(place) == Everything || slices.ContainsFunc(p.Access.Grants, func(g Grant) bool {
		return (person.In(g.Who) || slices.Contains(g.Who, "*")) && (len(g.Where) == 0 || slices.Contains(g.Where, place.Channel)) && gives(g)
	})
}

// MayUseVerb decides on a command that is beyond Talk.
func (p *Policy) MayUseVerb(person port.Person, place port.Place, verb string) bool {
	return p.granted(person, place, func(g Grant) bool { return matches(g.Verbs, verb) })
}

// MayStart decides on a recipe, whether it is started by command or by Arthur.
// The right to have plans written includes running them.
func (p *Policy) MayStart(person port.Person, place port.Place, recipe *recipes.Recipe) bool {
	authoring := recipe.Origin == recipes.Model || recipe.Origin == recipes.Bundled && recipe.Engine.Value == "slartibartfast"
	return recipe.Engine.Value == "zaphod" || p.granted(person, place, func(g Grant) bool {
		return matches(g.Recipes, recipe.Name) || len(g.Recipes) == 0 && matches(g.Verbs, "run") ||
			authoring && (matches(g.Verbs, "plan") || matches(g.Verbs, "draft"))
	})
}

// MayUseTool decides on an operator's tool. A trigger has what its recipe has,
// since the operator chose that.
func (p *Policy) MayUseTool(person port.Person, place port.Place, tool string) bool {
	return person.Program || p.granted(person, place, func(g Grant) bool { return matches(g.Tools, tool) })
}

// MayWriteDocuments decides whether a person's runs can write documents.
func (p *Policy) MayWriteDocuments(person port.Person, place port.Place) bool {
	return person.Program || p.granted(person, place, func(g Grant) bool { return g.WriteDocuments })
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)) // a malformed glob grants nothing
		return matched || pattern == "*"
	})
}
