package script

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"towel/engines/hactar"
	"towel/internal/codec"
)

// Serve is the child: it runs one script for the runner on its standard input
// and output, and exits.
func Serve() {
	time.Local = time.UTC // so that a replay on another machine formats dates alike
	requests := make(chan request)
	// This never stops reading, so that even a busy child ends with its parent.
	go func() {
		for decoder := json.NewDecoder(os.Stdin); ; {
			var next request
			if decoder.Decode(&next) != nil {
				os.Exit(1)
			}
			requests <- next
		}
	}()
	first, program := <-requests, hactar.Program{}
	if first.CompileOnly {
		watch(0)
		_, wrong := compile("", first.Source)
		tellRunner(wrong)
		os.Exit(0)
	}
	must(codec.Decode(first.Program, &program))
	j := &journal{requests: requests, watch: watch(program.Statements), now: program.Began}
	j.add(first)
	j.end(newInterpreter(program, j).run(first.Source))
}

func tellRunner(answer any) {
	_, _ = os.Stdout.Write(append(codec.Encode(answer), '\n')) // with the runner gone, the input ends too
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// journal answers a script's calls: from the entries while they last, and then
// by asking the runner.
type journal struct {
	requests <-chan request
	watch    *time.Ticker

	entries []hactar.Entry
	played  int
	// now is the script's clock, which moves only when a call returns.
	now   time.Time
	notes hactar.Notes
}

func (j *journal) add(r request) {
	for _, line := range r.Entries {
		var entry hactar.Entry
		must(codec.Decode(line, &entry))
		j.entries = append(j.entries[:entry.Index], entry)
	}
}

func (j *journal) answer(call hactar.Call) hactar.Entry {
	for j.played == len(j.entries) {
		j.report(hactar.Report{Call: &call})
		j.watch.Stop()
		j.add(<-j.requests)
		j.watch.Reset(watchEvery)
	}
	entry := j.entries[j.played]
	j.entries[j.played], j.played, j.now = hactar.Entry{}, j.played+1, entry.At
	if entry.Digest != call.Digest() {
		j.end(hactar.Report{Error: fmt.Sprintf("Its call %d is not the one that it made before, so it cannot go on. Start it anew.", j.played)})
	}
	return entry
}

func (j *journal) report(report hactar.Report) {
	report.Notes = j.notes
	tellRunner(report)
}

func (j *journal) end(report hactar.Report) {
	j.report(report)
	os.Exit(0)
}
