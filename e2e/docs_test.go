package e2e

import (
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"

	"towel/adapters/config"
	"towel/recipes"
)

// manualPage is what a Markdown file shows, names and links to.
type manualPage struct {
	text string
	// code holds what a user might type; examples, the blocks of YAML and JavaScript.
	code, examples, links, anchors []string
}

// readManual returns the pages by their paths.
func readManual(t *testing.T) map[string]*manualPage {
	pages := map[string]*manualPage{}
	for _, folder := range []string{"..", "../docs", "../examples", "../bench"} {
		paths, _ := filepath.Glob(folder + "/*.md")
		for _, path := range paths {
			pages[path] = parseManualPage(t, readText(t, path))
		}
	}
	return pages
}

func parseManualPage(t *testing.T, markdown string) *manualPage {
	page, source := &manualPage{text: markdown}, []byte(markdown)
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	require.NoError(t, ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Heading:
			title := punctuation.ReplaceAllString(string(n.Lines().Value(source)), "")
			page.anchors = append(page.anchors, strings.ReplaceAll(strings.ToLower(title), " ", "-"))
		case *ast.Link:
			page.links = append(page.links, string(n.Destination))
		case *ast.Image:
			page.links = append(page.links, string(n.Destination))
		case *ast.CodeSpan:
			page.code = append(page.code, string(n.FirstChild().(*ast.Text).Value(source)))
		case *ast.FencedCodeBlock:
			block, language := string(n.Lines().Value(source)), string(n.Language(source))
			if language != "go" {
				page.code = append(page.code, block)
			}
			if language == "yaml" || language == "js" {
				page.examples = append(page.examples, block)
			}
		}
		return ast.WalkContinue, nil
	}))
	return page
}

// captures returns what the first group of a pattern matches in some texts, each once.
func captures(pattern string, texts ...string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// firstColumn returns the code in the first cells of the tables whose heading starts with a word.
func (p *manualPage) firstColumn(heading string) []string {
	tables := captures(`(?m)^\| `+heading+`\b.*\n((?:\|.*\n)+)`, p.text)
	return captures("`([^`]+)`", captures(`(?m)^\| (.*?) \|`, tables...)...)
}

func TestManualLinksLeadSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	pages := readManual(t)
	for path, page := range pages {
		for _, link := range page.links {
			to, err := url.Parse(link)
			require.NoError(t, err, path)
			if to.IsAbs() {
				continue
			}
			target := path
			if to.Path != "" {
				target = filepath.Join(filepath.Dir(path), to.Path)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, path) && to.Fragment != "" {
				assert.Contains(t, pages[target].anchors, to.Fragment, "%s links to %s", path, link)
			}
		}
		if strings.HasPrefix(path, "../docs/") {
			assert.True(t, slices.Contains(pages["../README.md"].links, strings.TrimPrefix(path, "../")), "the README does not list %s", path)
		}
	}
}

// manualTools are those that the manual's plans take for granted.
const manualTools = `
shell: { unsandboxed: true }
tools:
  deploy: &tool { command: [echo], args: { env: { required: false }, sha: { required: false }, team: { required: false } } }
  rollback: *tool
  page: *tool
`

func TestManualExamplesLoad(t *testing.T) {
	t.Parallel()
	fileName := regexp.MustCompile(`^(?:#|//) ([\w/.-]+)\n`)
	for path, page := range readManual(t) {
		t.Run(strings.TrimPrefix(path, "../"), func(t *testing.T) {
			library, commands := map[string]string{}, []string{"check"}
			for _, example := range page.examples {
				named := fileName.FindStringSubmatch(example)
				require.NotNil(t, named, "begin this with a comment that names its file:\n%s", example)
				switch name := named[1]; {
				case name == config.Name:
					assert.Empty(t, newHome(t, map[string]string{name: example}).towel("", "check", name).stdout)
				case !strings.Contains(name, "/"): // another program's
					assert.NoError(t, yaml.Unmarshal([]byte(example), new(any)), name)
				case recipes.IsScenario(name):
					library[name], commands = example, []string{"check", "test"}
				default:
					library[name] = example
				}
			}
			if len(library) == 0 {
				return
			}
			library[config.Name] = manualTools
			h := newHome(t, library)
			for _, command := range commands {
				result := h.towel("", command)
				result.is(t, 0)
				assert.NotContains(t, result.stdout, "warning")
			}
		})
	}
}

func TestManualAndBinaryHaveTheSameCommandsAndFlags(t *testing.T) {
	t.Parallel()
	const flag = `(?:^|\s)(--(?:\[no-\])?[a-z][a-z-]*)`
	h, pages := newHome(t, nil), readManual(t)
	flags := map[string][]string{}
	for _, command := range captures(`(?m)^  ([a-z]+(?: [a-z]+)?)  `, h.towel("", "--help").stdout) {
		help := h.towel("", append(strings.Fields(command), "--help")...).stdout
		flags[command] = captures(flag, strings.ReplaceAll(help, "[no-]", "no-"))
	}
	reference := pages["../docs/commands.md"]
	assert.ElementsMatch(t, slices.Collect(maps.Keys(flags)), captures(`towel ([a-z]+(?: [a-z]+)?)`, reference.firstColumn("Command")...))
	assert.ElementsMatch(t, captures(flag, slices.Concat(slices.Collect(maps.Values(flags))...)...), captures(flag, reference.firstColumn("Flag")...))

	flags["manifest"] = []string{} // named without a platform
	for path, page := range pages {
		for _, line := range captures(`(?m)(?:^(?:\w+=\S+ )*|&& |cmd/)towel ([a-z][^#&\n]*)`, page.code...) {
			words := strings.Fields(line)
			known := flags[strings.Join(words[:min(2, len(words))], " ")]
			if known == nil {
				known = flags[words[0]]
			}
			if assert.NotNil(t, known, "%s: towel %s", path, line) {
				assert.Subset(t, known, captures(flag, line), "%s: towel %s", path, line)
			}
		}
	}
}

func TestManualAndChatHaveTheSameVerbs(t *testing.T) {
	t.Parallel()
	pages := readManual(t)
	verbs := captures("`//([a-z]+)", newHome(t, nil).towel("//help", "chat").stdout)
	assert.ElementsMatch(t, verbs, captures(`(?m)^([a-z]+)`, pages["../docs/commands.md"].firstColumn("Verb")...))

	verbs = append(verbs, "as", "more") // that of --demo, and Discord's group
	for path, page := range pages {
		assert.Subset(t, verbs, captures(`(?m)^(?://|/towel )([a-z]+)(?: |$)`, page.code...), path)
	}
}

func TestManualAndSourceHaveTheSameVariables(t *testing.T) {
	t.Parallel()
	const ours = `((?:TOWEL|SLACK|DISCORD)_[A-Z_]+|[A-Z_]+_(?:API_KEY|BASE_URL))`
	var product, all []string
	require.NoError(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			source := readText(t, path)
			if all = append(all, source); !regexp.MustCompile(`test(\.go$|/|data/)|/fake|/bench/`).MatchString(path) {
				product = append(product, source)
			}
		}
		return err
	}))
	pages := readManual(t)
	listed := pages["../docs/configuration.md"].firstColumn("Variable")
	assert.Subset(t, listed, captures(`"`+ours+`"`, product...))
	assert.Subset(t, captures(`"([A-Z_]+)"`, product...), listed)

	known := captures(`"`+ours+`"`, all...)
	for _, page := range pages {
		known = append(known, captures(`Env: (\w+)`, page.examples...)...) // named by the reader's towel.yaml
	}
	for path, page := range pages {
		assert.Subset(t, known, captures(`\b`+ours, page.code...), path)
	}
}

func TestManualAndTowelYAMLHaveTheSameKeys(t *testing.T) {
	t.Parallel()
	keys, seen := map[string]bool{}, map[reflect.Type]bool{}
	var collect func(reflect.Type)
	collect = func(of reflect.Type) {
		if seen[of] {
			return
		}
		switch seen[of] = true; of.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			collect(of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
				if key != "" {
					keys[key] = true
				}
				if key != "" || field.Anonymous {
					collect(field.Type)
				}
			}
		}
	}
	collect(reflect.TypeFor[config.File]())
	listed := captures(`\b([a-z]\w*)`, readManual(t)["../docs/configuration.md"].firstColumn("Key")...)
	assert.ElementsMatch(t, slices.Collect(maps.Keys(keys)), listed)
}
