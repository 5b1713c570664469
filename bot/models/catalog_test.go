package models_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/anthropic"
	"towel/adapters/gemini"
	"towel/adapters/openai"
	"towel/bot/models"
	"towel/bot/port"
	"towel/internal/diag"
	"towel/internal/yamldoc"
)

func configOf(text string) (c models.Config, problems diag.List) {
	yamldoc.Parse(yamldoc.NewFile("towel.yaml", []byte(text)), &problems).Decode(&c, &problems)
	return c, append(problems, c.Check(vendorsWith(anyProvider))...)
}

type connect = func(baseURL, key string, client *http.Client) (port.Provider, error)

func vendorsWith(connect connect) models.Vendors {
	all := models.Vendors{gemini.Vendor, anthropic.Vendor, openai.Vendor}
	for i := range all {
		all[i].New = connect
	}
	return all
}

// catalogOf takes variables as NAME=value, parted by spaces.
func catalogOf(t *testing.T, config, variables string, connect connect) (*models.Catalog, error) {
	c, problems := configOf(config)
	require.Empty(t, problems)
	env := map[string]string{}
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return models.NewCatalog(c, models.Sources{Vendors: vendorsWith(connect), Getenv: func(name string) string { return env[name] }})
}

func anyProvider(string, string, *http.Client) (port.Provider, error) { return &provider{}, nil }

const withLocal = `
endpoints: {local: {kind: openai, baseUrl: "http://models.example/v1"}}
aliases: {fast: "local:qwen3:8b", "default:deep": ["local:big", "local:qwen3:8b"]}
`

func TestChains(t *testing.T) {
	for name, c := range map[string]struct{ config, env, names, want string }{
		"a key alone chooses a model":       {"", "ANTHROPIC_API_KEY=k", "", "[anthropic:claude-sonnet-5-5]"},
		"and the usual aliases":             {"", "OPENAI_API_KEY=k", "default:fast", "[openai:gpt-6-luna]"},
		"a chosen model serves every alias": {"", "OPENAI_API_KEY=k TOWEL_MODEL=openai:mine", "default:fast default:deep", "[openai:mine]"},
		"the variable wins":                 {"default: openai:file", "OPENAI_API_KEY=k TOWEL_MODEL=openai:a,openai:b", "", "[openai:a openai:b]"},
		"a server may need no key":          {"", "OPENAI_BASE_URL=http://models.example TOWEL_MODEL=openai:a", "", "[openai:a]"},
		"the default may be an alias":       {withLocal + "default: deep", "", "", "[local:big local:qwen3:8b]"},
		"the unconfigured is skipped":       {withLocal + "default: deep", "", "default:analyze gemini:x default:fast", "[local:qwen3:8b]"},
		"no model is tried twice":           {withLocal + "default: fast", "", "fast deep default", "[local:qwen3:8b local:big]"},
		"a rehearsal reaches no endpoint":   {withLocal, "TOWEL_MODEL=rehearsal", "local:big fast", "[rehearsal:rehearsal]"},
	} {
		t.Run(name, func(t *testing.T) {
			catalog, err := catalogOf(t, c.config, c.env, anyProvider)
			require.NoError(t, err)
			require.Equal(t, c.want, fmt.Sprint(catalog.Chain(strings.Fields(c.names))))
		})
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	for _, c := range []struct{ config, env, want string }{
		{"", "", "set GEMINI_API_KEY, ANTHROPIC_API_KEY or OPENAI_API_KEY; or, for a server of your own, OPENAI_BASE_URL and TOWEL_MODEL=openai:NAME"},
		{"", "TOWEL_MODEL=gemini:x", "TOWEL_MODEL: gemini:x needs a key; set GEMINI_API_KEY"},
		{"", "OPENAI_API_KEY=k TOWEL_MODEL=gpt", "write endpoint:model"},
		{"", "OPENAI_API_KEY=k TOWEL_MODEL=opnai:x", `did you mean "openai"`},
		{"", "OPENAI_API_KEY=k OPENAI_BASE_URL=http://models.example", "set TOWEL_MODEL=openai:NAME"},
		{"", "OPENAI_BASE_URL=localhost:11434", "OPENAI_BASE_URL must be a URL"},
		{"aliases: {deep: 'anthropic:x'}", "OPENAI_API_KEY=k", "alias deep in towel.yaml: anthropic:x needs a key"},
		{"endpoints: {hub: {kind: openai, keyEnv: HUB_KEY}}\ndefault: hub:x", "OPENAI_API_KEY=k", "set HUB_KEY"},
	} {
		_, err := catalogOf(t, c.config, c.env, anyProvider)
		require.ErrorContains(t, err, c.want)
	}
}

func TestAnEndpointGetsOnlyItsOwnKey(t *testing.T) {
	keys := map[string]string{}
	_, err := catalogOf(t, withLocal, "OPENAI_API_KEY=secret", func(url, key string, _ *http.Client) (port.Provider, error) {
		keys[url] = key
		return &provider{}, nil
	})
	require.NoError(t, err)
	require.Equal(t, map[string]string{"": "secret", "http://models.example/v1": ""}, keys)
}

func TestAnEndpointsKindIsAVendorInAnyCase(t *testing.T) {
	_, problems := configOf("endpoints: {a: {kind: OpenAI}, b: {kind: opnai}}")
	require.EqualError(t, problems.Err(), `towel.yaml:1:35: there is no kind "opnai"; did you mean "openai"?`)
}

func TestMistakesInTheFileHaveTheirPlaces(t *testing.T) {
	_, problems := configOf(`default: fats
endpoints:
  hub: {kind: openai, baseUrl: hub.example}
aliases:
  fast: hob:small
prices:
  "hub:small": {input: -1, output: 2}
contextWindows:
  small: 8000
`)
	var lines []int
	for _, problem := range problems.Sorted() {
		lines = append(lines, problem.Pos.Line)
	}
	require.Equal(t, []int{1, 3, 5, 7, 9}, lines, problems)
}
