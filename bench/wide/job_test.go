package wide

import (
	"fmt"
	"slices"
	"strings"

	"towel/internal/fakemodel"
)

// job is a use of a feature that can be made larger.
type job struct {
	name, unit string
	usual      int
	// through lists the ways in that offer the feature. By default all do.
	through []*way
	// posts is how many requests to the platform it takes for each unit, if it takes any.
	posts int
	// withStartup counts the server's start, which is when a library is read.
	withStartup bool

	library func(size int) files
	// model gives the replies. By default each is the same answer.
	model func(size int, r fakemodel.Request) fakemodel.Reply
	// do returns how many model calls it should have caused.
	do func(*rig) (calls int)
}

type files = map[string]string

var jobs = slices.Concat(conversationJobs, planJobs, engineJobs, operationJobs)

func (j *job) sizes() []int {
	least := *scale * j.usual
	return []int{least, 10 * least, 100 * least}
}

func (j *job) ways() []*way {
	if j.through == nil {
		return slices.Clone(allWays)
	}
	return slices.Clone(j.through)
}

const (
	sentence = "These are some plain words, as a person or a model might write them in a thread. "
	// finished stands only in the result of a job that is done.
	finished = "FINISHED"
)

var answer = strings.Repeat(sentence, 12)

func question(card int) string { return fmt.Sprintf("Pass gate number %d?", card) }

// numbered joins copies of a text in which each # is the copy's number, and each ~ the next.
func numbered(copies int, text string) string {
	var all strings.Builder
	for i := range copies {
		all.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "~", fmt.Sprint(i+1)).Replace(text))
	}
	return all.String()
}

// numberedFiles is numbered for files and their names.
func numberedFiles(copies int, name, text string) files {
	all := files{}
	for i := range copies {
		all[strings.ReplaceAll(name, "#", fmt.Sprint(i))] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return all
}

// prose returns Markdown with all that a platform needs converted.
func prose(kilobytes int) string {
	const section = "## A heading\n\n" + sentence + "Some are **bold**, *leaning* or `code`, and a [link](https://example.com/a?b=c&d) too.\n\n" +
		"- an item\n- another\n  - within it\n\n```go\nfmt.Println(1 < 2)\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n> " + sentence + "\n\n"
	return strings.Repeat(section, kilobytes*1000/len(section)+1)
}

// streamed gives a text out in pieces of a few words.
func streamed(text string) fakemodel.Reply {
	const length = 50
	pieces := make(chan string, len(text)/length+1)
	for piece := range slices.Chunk([]byte(text), length) {
		pieces <- string(piece)
	}
	close(pieces)
	return fakemodel.Reply{Pieces: pieces}
}

func calling(tool, args string) fakemodel.Reply {
	return fakemodel.Reply{Calls: []fakemodel.Call{{Name: tool, Args: args}}}
}
