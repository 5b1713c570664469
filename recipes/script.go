package recipes

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// Script is what the header of a script says: the tags of its first JSDoc block.
type Script struct {
	Description string
	Timeout     ScriptTimeout
	// Statements is the compute budget, or zero.
	Statements    int64
	RequiresTools []yamldoc.At[string]
	AllowTools    ToolPatterns

	problems diag.List
}

// ScriptTimeout is how long a script may take, or zero.
type ScriptTimeout time.Duration

// LongestScriptTimeout bounds a ScriptTimeout.
const LongestScriptTimeout = time.Hour

// DecodeYAML implements yamldoc.Decoder. A bare number is seconds.
func (t *ScriptTimeout) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	written := strings.ToLower(strings.TrimSpace(n.Text))
	if strings.Trim(written, "0123456789") == "" {
		written += "s"
	}
	duration, err := time.ParseDuration(written)
	if *t = ScriptTimeout(duration); err != nil || duration <= 0 || duration > LongestScriptTimeout {
		problems.Errorf(n.Pos, "expected a timeout of up to 1h, such as 30s or 5m, found %.40q", n.Text)
	}
}

// ToolPatterns are the names and globs of an allow-list. Nil is no list.
type ToolPatterns []string

var toolPattern = regexp.MustCompile(`^[\w.*?-]+$`)

// DecodeYAML implements yamldoc.Decoder. A text is a list parted by commas or spaces.
func (p *ToolPatterns) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	var texts []string
	n.Decode(&texts, problems)
	if *p == nil {
		*p = ToolPatterns{}
	}
	for pattern := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(texts, " "), ",", " ")) {
		if *p = append(*p, pattern); !toolPattern.MatchString(pattern) {
			problems.Errorf(n.Pos, "expected names of tools, or globs such as doc_*, found %.40q", pattern)
		}
	}
}

// CheckAllowList reports a key for ToolPatterns that has no value, and so would allow every tool.
func CheckAllowList(mapping *yamldoc.Node, key string, problems *diag.List) {
	if list := mapping.Get(key); list != nil && list.Is(yamldoc.Null) {
		problems.Errorf(list.Pos, "%s is empty; list the tools, write [] for none, or remove the key to allow all", key)
	}
}

// Allow reports whether the list leaves a tool.
func (p ToolPatterns) Allow(tool string) bool {
	for _, pattern := range p {
		if matched, _ := path.Match(pattern, tool); matched {
			return true
		}
	}
	return p == nil
}

// ScriptOf returns a script's header. Its mistakes are among the document's Problems.
func ScriptOf(d *Document) *Script { return Compiled(d, readScript) }

const longestScriptHeader = 8 << 10

// readScript leaves the JavaScript itself alone: parsing it can take any amount
// of time, so only the script's own process does that.
func readScript(d *Document) *Script {
	s, block := new(Script), docBlock.FindStringSubmatchIndex(d.Source.Text)
	if block == nil {
		return s
	}
	header := d.Source.Text[block[2]:block[3]]
	if len(header) > longestScriptHeader {
		s.problems.Errorf(d.Source.At(block[0]), "the first /** block is the script's header, which may hold 8 KiB; move the rest to another comment")
		return s
	}
	for _, at := range docTag.FindAllStringSubmatchIndex(header, -1) {
		value := strings.Join(strings.Fields(docMargin.ReplaceAllString(header[at[4]:at[5]], " ")), " ")
		s.readTag(header[at[2]:at[3]], &yamldoc.Node{Kind: yamldoc.String, Text: value, Pos: d.Source.At(block[2] + at[2] - 1)})
	}
	return s
}

var (
	docBlock = regexp.MustCompile(`(?ms)^[ \t]*/\*\*(.*?)\*/`)
	// A value runs to the end of its line, and on past a line that ends in a comma.
	docTag    = regexp.MustCompile(`(?m)^[ \t*]*@(\w+)((?:.*,[ \t\r]*\n[ \t*]*[^@\s*])*.*)`)
	docMargin = regexp.MustCompile(`\n[ \t*]*`)
	docCount  = regexp.MustCompile(`^(?i)([1-9]\d{0,9})([km]?)$`)

	scriptTags = []string{"description", "version", "timeout", "statements", "requiresTools", "allowTools"}
)

func (s *Script) readTag(tag string, value *yamldoc.Node) {
	switch tag {
	case "description":
		s.Description = value.Text
	case "version":
	case "timeout":
		value.Decode(&s.Timeout, &s.problems)
	case "statements":
		count := docCount.FindStringSubmatch(strings.ReplaceAll(value.Text, "_", ""))
		if count == nil {
			s.problems.Errorf(value.Pos, "expected a count such as 500k or 10M, found %.40q", value.Text)
			return
		}
		s.Statements, _ = strconv.ParseInt(count[1], 10, 64) // ten digits at most
		s.Statements *= map[string]int64{"": 1, "k": 1e3, "m": 1e6}[strings.ToLower(count[2])]
	case "allowTools":
		value.Decode(&s.AllowTools, &s.problems)
	case "requiresTools":
		var names ToolPatterns
		value.Decode(&names, &s.problems)
		for _, name := range names {
			s.RequiresTools = append(s.RequiresTools, yamldoc.At[string]{Value: name, Pos: value.Pos, Set: true})
		}
	default:
		s.problems.Warnf(value.Pos, "@%.40s has no meaning in a script's header and is ignored%s", tag, diag.Suggest(tag, scriptTags))
	}
}

// At returns the position of a byte of the text.
func (s *Source) At(offset int) diag.Pos {
	before := s.Text[:min(max(offset, 0), len(s.Text))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return diag.Pos{File: &diag.File{Path: s.Path, Text: s.Text}, Line: strings.Count(before, "\n") + 1, Col: utf8.RuneCountInString(line) + 1}
}
