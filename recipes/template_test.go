package recipes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

var templateData = recipes.TemplateData{
	Recipe: "review", Engine: "ford", Model: "gemini-3-flash", Provider: "gemini", Tier: "fast", Lang: "de",
	Params: yamldoc.From(map[string]any{
		"topic": "Q3 Plan: <Größe> & more", "blank": " ", "count": 3, "share": 0.5, "strict": true, "lax": false,
		"tags": []any{"a", 2, true}, "none": []any{}, "owners": map[string]any{"web": "front", "db": "back"},
		"rules": []any{map[string]any{"name": "short"}}, "tricky": "{{ engine }}",
		"many": make([]any, 200), "long": strings.Repeat("x", 10_000),
	}),
}

func templateOf(text string) (recipes.Template, diag.List) {
	var (
		template recipes.Template
		problems diag.List
	)
	template.DecodeYAML(yamldoc.From(text), &problems)
	return template, problems
}

func TestTemplatesRender(t *testing.T) {
	for text, want := range map[string]string{
		"Plain {text} with ${x} and 100%.\n":                                     "Plain {text} with ${x} and 100%.\n",
		"{{ recipe }} {{ engine }} {{ model }} {{provider}} {{tier}} {{ lang }}": "review ford gemini-3-flash gemini fast de",
		"{{ params.topic }}":  "Q3 Plan: <Größe> & more",
		"{{ params.tricky }}": "{{ engine }}",
		"{{ params.count }} {{ params.share }} {{ params.strict }} {{ params.count + 1 }}": "3 0.5 true 4",
		"{{ params.tags }} {{ params.owners }} {{ params['tags'][0] }}":                    `["a",2,true] {"db":"back","web":"front"} a`,
		"[{{ unknown }}{{ params.absent }}{{ params.absent.deeper }}]":                     "[]",

		`Größe {% if tier == "deep" %}1{% elseif tier == "fast" %}2{% else %}3{% endif %}`:     "Größe 2",
		`{% if params.lax %}1{% elif params.absent %}2{% else %}3{% endif %}`:                  "3",
		`{% if params.count > 2 and not (params.lax or lang != "de") %}yes{% endif %}`:         "yes",
		`{% if "a" in params.tags and "z" not in params.tags %}yes{% endif %}`:                 "yes",
		`{{ params.blank is empty }} {{ params.none is empty }} {{ params.absent is empty }}`:  "true true true",
		`{% if params.tags is not empty and params.count is not empty %}yes{% endif %}`:        "yes",
		`{{ params.absent is null }} {{ params.lax is defined }} {{ params.absent == null }}`:  "true true true",
		`{{ model is matching("gemini-.*flash") }} {{ model is not matching("^gemini-\\d") }}`: "true false",
		`{{ "strict" if params.strict else "lax" }}`:                                           "strict",

		`{% for t in params.tags %}{{ loop.index }}={{ t }}{% if not loop.last %},{% endif %}{% endfor %}`: "0=a,1=2,2=true",
		`{% for rule in params.rules %}{{ rule.name }}{% endfor %}`:                                        "short",
		`{% for o in params.owners %}{{ o.key }}:{{ o.value }} {% endfor %}`:                               "db:back web:front ",
		`{% for part, team in params.owners %}{{ part }}:{{ team }} {% endfor %}`:                          "db:back web:front ",
		`{% for x in params.absent %}{{ x }}{% else %}nothing{% endfor %}`:                                 "nothing",
		`{% for x in ["a", "b"] %}{{ x | upper }}{% endfor %}`:                                             "AB",

		`{{ params.tags | join(", ") }}|{{ params.absent | join(", ") }}|{{ ["a", "b"] | join }}`:            "a, 2, true||ab",
		`{{ params.absent | default("x") }}{{ params.blank | default("y") }}{{ params.lax | default("z") }}`: "xyfalse",
		`{{ params.topic | slug }}`: "q3-plan-größe-more",

		"{% raw %}{{ x }} {% elseif %}{% endraw %}{# a note #}": "{{ x }} {% elseif %}",
		"a  {{- lang -}}  b\n {%- if true -%}\n c {% endif %}":  "adebc ",
		"{% if true %}\nline\n{% endif %}\nnext\n":              "line\nnext\n",
		"a\r\nb\r\n{% if false %}{% elseif true %}c{% endif %}": "a\nb\nc",
	} {
		template, problems := templateOf(text)
		assert.Empty(t, problems, text)
		got, err := template.Render(templateData)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestTemplateMistakesAreReportedAtLoad(t *testing.T) {
	for line, want := range map[string]string{
		`{{ lang | slugg }}`:                `4:13: in this template: no filter "slugg"; did you mean "slug"?`,
		`{{ lang is not emty }}`:            `4:18: in this template: no test "emty"; did you mean "empty"?`,
		`{% include "/etc/hostname" %}`:     `4:6: in this template: no tag "include"; choose from if, elseif, elif, else, endif, for, endfor, raw, endraw`,
		`{{ lang.upper() }}`:                `4:16: in this template: functions and methods cannot be called`,
		`{{ "x" * 9999999999 }}`:            `4:10: in this template: there is no *; the only arithmetic is + and -`,
		`{% if lang %}open`:                 `4:6: in this template: this if has no {% endif %}`,
		`{% if lang %}{% endfor %}`:         `4:19: in this template: this endfor ends nothing that is open here`,
		`Reply as {{ lang`:                  `4:12: in this template: this tag is malformed or not closed; to show it as text, put it between {% raw %} and {% endraw %}`,
		`Größe {{ 1.é }}`:                   `4:14: in this template: outside quotes a tag holds only ASCII; write such a name as params["größe"]`,
		`{{ }}`:                             `4:3: in this template: a tag holds from 1 to 200 words and signs`,
		`{{ lang lang }}`:                   `4:11: in this template: '}}' expected here`,
		`{{ lang is matching("(") }}`:       "4:23: in this template: error parsing regexp: missing closing ): `(`",
		`{% for x in y if x %}{% endfor %}`: `4:3: in this template: write {% for item in list %}, with any condition inside the loop`,
		strings.Repeat("{%if x%}", 33) + strings.Repeat("{%endif%}", 33): `4:261: in this template: blocks nest more than 32 deep`,
	} {
		_, problems := load("engine: ford\npromptPrefix: |\n  First line.\n  " + line + "\n")
		assert.EqualError(t, problems.Err(), "r.yaml:"+want, line)
	}
}

func TestRenderingIsBounded(t *testing.T) {
	const over = "{% for x in params.many %}"
	for text, want := range map[string]string{
		over + "{{ params.long }}{% endfor %}":                                                                    "more than 256 KiB",
		"{{ params.many | join(params.long) }}":                                                                   "more than 256 KiB",
		over + over + over + strings.Repeat("{% endfor %}", 3):                                                    "more than 10,000 passes",
		"{{ params.long is matching(params.long) }}":                                                              "too long to match",
		"{% for x in lang %}" + strings.Repeat("{% for x in [x ~ x] %}", 20) + strings.Repeat("{% endfor %}", 21): "more than 256 KiB",
	} {
		template, problems := templateOf(text)
		assert.Empty(t, problems, text)
		_, err := template.Render(templateData)
		require.ErrorContains(t, err, want, text)
	}
}

func TestPlainTextCostsNothingToRender(t *testing.T) {
	template, _ := templateOf("Be brief.")
	require.Zero(t, testing.AllocsPerRun(10, func() { _, _ = template.Render(templateData) }))
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		`{% if a is not empty %}{{ params.tags | join(", ") }}{% elseif b %}{% else %}{% endif %}`,
		`{% for k, v in params.owners -%} {{ v ~ k[0] }}{# c #}{% endfor %}`, `{% raw %}{% endraw %}`, `{{ {"é": (1, -2.5)} }}`, `{{ 1.é }}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if template, problems := templateOf(text); problems == nil {
			got, _ := template.Render(templateData)
			require.LessOrEqual(t, len(got), max(len(text), 256<<10))
		}
	})
}
