package strategies

import (
	"fmt"
	"slices"
	"strings"
)

var mermaidForms = map[BoxForm]string{PlainBox: "([%s])", WorkerBox: "[%s]", ToolBox: "[[%s]]", CheckpointBox: "{{%s}}"}

// Mermaid draws the plan as a flowchart. Tasks are boxes, tool calls have double
// sides, what a person decides is a hexagon, and groups are frames.
func (p *Plan) Mermaid() string {
	chart, diagram := &flowchart{}, p.Diagram()
	chart.line(0, "flowchart TD")
	chart.line(1, "%s((%[1]s))", AtStart)
	chart.boxes(diagram.Boxes, 1)
	for _, a := range diagram.Arrows {
		chart.arrow(a)
	}
	for _, end := range []string{AtDone, AtFailed} {
		if slices.ContainsFunc(diagram.Arrows, func(a Arrow) bool { return a.To[0] == end }) {
			chart.line(1, "%s(((%[1]s)))", end)
		}
	}
	return chart.String()
}

type flowchart struct{ strings.Builder }

func (f *flowchart) line(depth int, format string, args ...any) {
	fmt.Fprintf(f, strings.Repeat("  ", depth)+format+"\n", args...)
}

func (f *flowchart) boxes(boxes []Box, depth int) {
	for _, b := range boxes {
		if b.Members == nil {
			f.line(depth, "%s"+mermaidForms[b.Form], b.ID, mermaidText(b.Lines...))
			continue
		}
		f.line(depth, "subgraph %s[%s]", b.ID, mermaidText(b.Lines...))
		f.boxes(b.Members, depth+1)
		f.line(depth, "end")
	}
}

func (f *flowchart) arrow(a Arrow) {
	shaft := "-->"
	if a.Repeats {
		shaft = "-.->"
	}
	if a.Label != "" {
		shaft += "|" + mermaidText(a.Label) + "|"
	}
	f.line(1, "%s %s %s", a.From, shaft, strings.Join(a.To, " & "))
}

// mermaidEscaper keeps a plan's words from being read as Mermaid, HTML or Markdown.
var mermaidEscaper = strings.NewReplacer(
	`"`, "#quot;", "#", "#35;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;", "$", "#36;", "%", "#37;", "\n", " ",
)

func mermaidText(lines ...string) string {
	for i, line := range lines {
		lines[i] = mermaidEscaper.Replace(line)
	}
	return `"` + strings.Join(lines, "<br>") + `"`
}
