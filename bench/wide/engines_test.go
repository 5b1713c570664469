package wide

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"towel/adapters/rehearsal"
	"towel/bot/port"
	"towel/internal/fakemodel"
)

var engineJobs = []*job{
	{
		name: "council", unit: "KB from each of 7 heads", usual: 1,
		library: func(int) files { return council(7, "pattern: council") },
		model: func(size int, r fakemodel.Request) fakemodel.Reply {
			if isHead(r) {
				return streamed(prose(size))
			}
			return fakemodel.Reply{Text: finished}
		},
		do: func(r *rig) int {
			r.run(0, finished)
			return 7 + 1
		},
	},
	{
		name: "standing-council", unit: "turns", usual: 1, through: talkingWays, posts: 4,
		library: func(int) files { return council(3, "pattern: council\n  sessionMode: true") },
		model: func(_ int, r fakemodel.Request) fakemodel.Reply {
			if isHead(r) {
				return fakemodel.Reply{Text: sentence}
			}
			asked := turnNumber.FindAllString(r.Last().Text, -1)
			return fakemodel.Reply{Text: "That was " + strings.Join(asked, " That was ")}
		},
		do: func(r *rig) int {
			r.talk(turns(r.size, "//chat job ")...)
			return (3 + 1) * r.size
		},
	},
	tree("tree", "SEQUENTIAL", 2),
	tree("parallel-tree", "PARALLEL", 10),
	{
		name: "iteration", unit: "items", usual: 2,
		library: func(size int) files {
			return files{"recipes/job.yaml": fmt.Sprintf(`engine: benjy
params:
  doRecipe: benjy-do-batch
  taskTypes: [analysis]
  maxInitialItems: %d
  features: { interpret: { recipe: benjy-interpret }, evaluate: { recipe: benjy-evaluate } }`, size)}
		},
		model: func(size int, r fakemodel.Request) fakemodel.Reply {
			switch {
			case strings.Contains(string(r.Schema), `"taskType"`):
				return fakemodel.Reply{Text: `{"taskType": "analysis", "criteria": ["All are done"], "items": [` + numbered(size-1, `"Do item #", `) + `"Do the last"]}`}
			case r.Schema != nil:
				return fakemodel.Reply{Text: `{"reason": "It does.", "passed": true}`}
			}
			return fakemodel.Reply{Text: answer}
		},
		do: func(r *rig) int {
			r.run(0, fmt.Sprintf("Items done: %d of %[1]d.", r.size))
			return 1 + 2*r.size
		},
	},
	{
		name: "authoring", unit: "manuals", usual: 2, withStartup: true, model: rehearseAuthor,
		library: func(size int) files {
			library := manyManuals(size)
			library["recipes/job.yaml"] = "engine: slartibartfast\nparams: { planOnly: true }"
			return library
		},
		do: func(r *rig) int {
			r.run(0, "Rehearsed on")
			requests := r.model.Requests()
			require.Len(r.t, slices.DeleteFunc(slices.Clone(requests), func(r fakemodel.Request) bool { return !readsManual(r) }), r.size)
			return len(requests)
		},
	},
	{
		name: "script", unit: "calls", usual: 100,
		library: script(`for (let i = 0; i < SIZE; i++) vance.tools.call("doc_list", { prefix: "folder" + i });`),
		do:      runWithNoCall,
	},
	{
		name: "documents", unit: "written and searched", usual: 10,
		library: script(`for (let i = 0; i < SIZE; i++) vance.tools.call("doc_write", { path: i + ".md", text: "` + answer + `" + i, quiet: true });
vance.tools.call("doc_list", {});
vance.tools.call("doc_search", { query: "absent" });`),
		do: runWithNoCall,
	},
	{
		name: "appending", unit: "additions to a document", usual: 10, do: runWithNoCall,
		library: script(`for (let i = 0; i < SIZE; i++) vance.tools.call("doc_write", { path: "log.md", text: "` + answer + `", append: true });`),
	},
}

// isHead tells a head from the synthesizer, which has no tools.
func isHead(r fakemodel.Request) bool { return len(r.Tools) > 0 }

func council(heads int, params string) files {
	return files{"recipes/job.yaml": "engine: zaphod\nparams:\n  " + params + "\n  heads:\n" +
		numbered(heads, "  - { name: head#, recipe: ford, persona: Take view#. }\n")}
}

// tree is a root with workers below it, and a task that merges their results.
func tree(name, order string, usual int) *job {
	workers := func(nodes int) int { return max(nodes-2, 1) }
	return &job{
		name: name, unit: "nodes", usual: usual,
		library: func(int) files {
			return files{"recipes/job.yaml": "engine: marvin\nparams: { maxTreeNodes: 1000, defaultExecutionMode: " + order + " }"}
		},
		model: func(size int, r fakemodel.Request) fakemodel.Reply {
			switch {
			case strings.Contains(r.Last().Text, "Break this goal into tasks"):
				tasks := numbered(workers(size), `{"taskKind": "WORKER", "goal": "Do task #"}, `)
				return fakemodel.Reply{Text: `{"children": [` + tasks + `{"taskKind": "AGGREGATE", "goal": "Merge them"}]}`}
			case strings.HasSuffix(r.Last().Text, "Merge them"):
				return fakemodel.Reply{Text: finished}
			}
			return fakemodel.Reply{Text: answer}
		},
		do: func(r *rig) int {
			r.run(0, finished)
			return workers(r.size) + 2
		},
	}
}

func readsManual(r fakemodel.Request) bool {
	return strings.Contains(r.System, "this manual") && strings.Contains(r.Last().Text, "Running service")
}

// rehearseAuthor finds ten claims in each manual, and leaves the rest to the rehearsal model.
func rehearseAuthor(_ int, r fakemodel.Request) fakemodel.Reply {
	if readsManual(r) {
		claims := numbered(10, `{"text": "Rule #: `+sentence+`", "classification": "FACT", "rationale": ""},`)
		return fakemodel.Reply{Text: `{"claims": [` + strings.TrimSuffix(claims, ",") + `]}`}
	}
	_, schema, _ := strings.Cut(r.Last().Text, "fits this JSON Schema:\n")
	reply, err := rehearsal.New().Generate(context.Background(), port.Request{Schema: []byte(schema)}, nil)
	if err != nil {
		return fakemodel.Reply{Status: http.StatusBadRequest, Error: err.Error()}
	}
	return fakemodel.Reply{Text: reply.Message.Text}
}

func script(text string) func(int) files {
	return func(size int) files {
		return files{
			"recipes/job.yaml": "engine: hactar\nparams: { scriptRef: job }",
			"scripts/job.js":   fmt.Sprintf("const SIZE = %d;\n%s\n%q;", size, text, finished),
		}
	}
}

func runWithNoCall(r *rig) int {
	r.run(0, finished)
	return 0
}
