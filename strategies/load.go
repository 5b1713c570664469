package strategies

import (
	"cmp"
	"embed"
	"regexp"
	"slices"
	"unicode/utf8"

	"towel/internal/cache"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Files holds the bundled plans and their recipes under bundled/.
//
//go:embed bundled
var Files embed.FS

// MaxNodes is the most phases or states that a plan can have.
const MaxNodes = 1000

type loaded struct {
	plan     *Plan
	problems diag.List
}

func (l loaded) parts() (*Plan, diag.List) { return l.plan, l.problems }

// Load compiles a strategy or a workflow. The plan is never nil.
func Load(d *recipes.Document) (*Plan, diag.List) {
	return recipes.Compiled(d, func(d *recipes.Document) loaded {
		result := compile(d.Node, d.Source.Kind, d.Problems)
		result.plan.Name = d.Name
		return result
	}).parts()
}

type inlineKey struct {
	at         diag.Pos
	text, name string
}

var inlined = cache.NewLRU[inlineKey, loaded](64)

// LoadInline compiles a strategy that a param holds, as text or as a mapping.
// The name is used if it has none.
func LoadInline(written *yamldoc.Node, name string) (*Plan, diag.List) {
	if !written.Is(yamldoc.String) {
		return compileInline(written, name).parts()
	}
	key := inlineKey{written.Pos, written.Text, name}
	result, known := inlined.Get(key)
	if !known {
		result = compileInline(written, name)
		inlined.Add(key, result)
	}
	return result.parts()
}

func compileInline(written *yamldoc.Node, name string) loaded {
	var problems diag.List
	root := reread(written, &problems)
	if len(root.Items) == 1 {
		root = root.Items[0]
	}
	if root.Is(yamldoc.Map) {
		root = root.WithoutMetadata()
	} else if root = nil; len(problems) == 0 {
		problems.Errorf(written.Pos, "strategyPlanYaml must hold one plan: a mapping with phases")
	}
	result := compile(root, recipes.Strategies, problems)
	result.plan.Name = cmp.Or(result.plan.Name, name)
	return result
}

// compiler builds a plan and collects its mistakes.
type compiler struct {
	diag.List
	plan *Plan
	// named finds nodes by the Key of their name and of their path.
	named map[string][]*Node
	// setters has, for each flag, the first thing that sets it.
	setters map[string]setter
}

func compile(root *yamldoc.Node, kind recipes.Kind, problems diag.List) loaded {
	c := &compiler{List: slices.Clone(problems), plan: &Plan{}, named: map[string][]*Node{}, setters: map[string]setter{}}
	switch {
	case root == nil:
	case countNodes(root) > MaxNodes:
		c.Errorf(root.Pos, "a plan can have at most 1,000 phases; move some into a plan of their own, and make that a worker")
	case kind == recipes.Workflows:
		c.workflow(root)
	default:
		c.strategy(root)
	}
	if recipes.CheckAudience(root, &c.List); c.plan.Start != nil {
		c.link()
		c.checkReach()
	}
	return loaded{c.plan, slices.Clip(c.Sorted())}
}

func countNodes(n *yamldoc.Node) (count int) {
	if states := n.Get("states"); states != nil {
		return len(states.Fields)
	}
	for _, members := range []*yamldoc.Node{n.Get("phases"), n.Get("subPhases"), n.Get("parallel"), n.Get("loop").Get("subPhases")} {
		if members != nil {
			for _, member := range members.Items {
				count += 1 + countNodes(member)
			}
		}
	}
	return count
}

var nameSyntax = regexp.MustCompile(`^[\pL\pN_][\pL\pN_ -]*$`)

func isName(name string) bool {
	return utf8.RuneCountInString(name) <= 100 && nameSyntax.MatchString(name)
}

// node adds a node to the plan.
func (c *compiler) node(name yamldoc.At[string], parent *Node, at diag.Pos) *Node {
	n := &Node{Index: len(c.plan.Nodes), Last: len(c.plan.Nodes), Name: name.Value, Path: name.Value, Parent: parent, Pos: at}
	if parent != nil {
		n.Path = parent.Path + "/" + n.Name
	}
	twin := first(c.named[Key(n.Path)], func(other *Node) bool { return Key(other.Path) == Key(n.Path) })
	switch {
	case !name.Set:
	case !isName(n.Name):
		c.Errorf(name.Pos, "%.40q cannot be a name; use up to 100 letters, digits, - and _", n.Name)
	case twin != nil:
		c.Errorf(name.Pos, "%q is already the name of the phase on line %d; rename one", n.Name, twin.Pos.Line)
	}
	for _, key := range n.Flags("") {
		c.named[key] = append(c.named[key], n)
	}
	c.plan.Nodes = append(c.plan.Nodes, n)
	return n
}

// flagName checks the name of a flag that is being set, or supplies one.
func (c *compiler) flagName(name yamldoc.At[string], fallback string, at diag.Pos) yamldoc.At[string] {
	if !name.Set {
		return yamldoc.At[string]{Value: Key(fallback), Pos: at}
	}
	if !isName(name.Value) {
		c.Errorf(name.Pos, "%.40q cannot name a flag; use up to 100 letters, digits, - and _", name.Value)
	}
	name.Value = Key(name.Value)
	return name
}

func (c *compiler) worker(w Worker) *Worker {
	yamldoc.CheckMap("params", w.Params.Node, &c.List)
	w.Known = w.Params.known()
	c.plan.Workers = append(c.plan.Workers, &w)
	return &w
}

func (c *compiler) tool(call *ToolCall) *ToolCall {
	if call == nil {
		return nil
	}
	if yamldoc.CheckMap("args", call.Args.Node, &c.List); call.Name.Value == shellTool {
		call.Args.separateCommand(&c.List)
	}
	c.plan.Tools = append(c.plan.Tools, call)
	return call
}
