package strategies

import (
	"cmp"

	"towel/internal/yamldoc"
)

// Document is what a postAction writes: Text, and then Items as a list or the
// documents at Sources.
type Document struct {
	Path      Text
	Text      Text
	Items     Data
	Sources   Data
	Separator string
	Append    bool
	// StoreAs, if set, is the flag that gets the path.
	StoreAs yamldoc.At[string]
}

// The tools that postActions call.
const (
	ReadTool  = "doc_read"
	WriteTool = "doc_write"
)

type (
	documentBlock struct {
		Path    Text               `yaml:"path"`
		Title   Text               `yaml:"title"`
		StoreAs yamldoc.At[string] `yaml:"storeAs"`
	}
	contentBlock struct {
		documentBlock
		Content Text `yaml:"content"`
		Text    Text `yaml:"text"`
	}
	kindBlock struct {
		contentBlock
		Kind  string `yaml:"kind"`
		Items Data   `yaml:"items"`
	}
	concatBlock struct {
		documentBlock
		Target    Text   `yaml:"target"`
		Sources   Data   `yaml:"sources,required"`
		Separator string `yaml:"separator"`
	}
	inboxBlock struct {
		Type        string      `yaml:"type"`
		Title       Text        `yaml:"title,required"`
		Body        Text        `yaml:"body"`
		Criticality Criticality `yaml:"criticality"`
		Tags        []string    `yaml:"tags"`
	}
)

func (c *compiler) postAction(a *Action, name string, argument *yamldoc.Node) {
	var block kindBlock
	d := &Document{}
	switch name {
	case "inbox_post":
		post := decoded[inboxBlock](argument, &c.List)
		a.Kind, a.Text = Notify, join(post.Title.after("**"), post.Body.after("**\n\n"))
		return
	case "doc_concat":
		concat := decoded[concatBlock](argument, &c.List)
		block.documentBlock, d.Sources, d.Separator = concat.documentBlock, concat.Sources, cmp.Or(concat.Separator, "\n\n")
		block.Path = eitherText(concat.Target, concat.Path)
		c.tool(&ToolCall{Name: yamldoc.At[string]{Value: ReadTool, Pos: a.Pos, Set: true}})
	case "doc_create_kind":
		argument.Decode(&block, &c.List)
	default:
		argument.Decode(&block.contentBlock, &c.List)
	}
	d.Path, d.Text, d.Items = block.Path, eitherText(block.Content, block.Text), block.Items
	if d.Path.IsZero() || d.Text.IsZero() && d.Items.Node == nil && d.Sources.Node == nil {
		c.Errorf(a.Pos, "%s needs a path, and something to write there", name)
	}
	if d.Append = name == "list_append"; d.Append {
		d.Text = join(d.Text.after("- "), literal("\n", a.Pos))
	}
	if !block.Title.IsZero() {
		d.Text = join(block.Title.after("# "), d.Text.after("\n\n"))
	}
	if block.StoreAs.Set {
		d.StoreAs = c.flagName(block.StoreAs, "", a.Pos)
	}
	a.Kind, a.Document = Write, d
	c.tool(&ToolCall{Name: yamldoc.At[string]{Value: WriteTool, Pos: a.Pos, Set: true}})
}

func eitherText(a, b Text) Text {
	if a.IsZero() {
		return b
	}
	return a
}
