package script

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/engines"
	"towel/engines/hactar"
	"towel/internal/codec"
)

// rig plays the engine for one script.
type rig struct {
	testing.TB
	runner *Runner
	job
}

func newRig(t testing.TB, source string, statements int64) *rig {
	r := &rig{t, NewRunner(), job{Step: hactar.Step{Within: time.Minute}, source: source}}
	t.Cleanup(func() { require.NoError(t, r.runner.Close()) })
	r.record(hactar.Program{Path: "test.js", Statements: statements})
	return r
}

func (r *rig) record(line any) {
	r.journal = append(r.journal, engines.Message{Text: string(codec.Encode(line))})
}

func (r *rig) next() hactar.Report {
	report, err := r.runner.step(r.Context(), r.job)
	require.NoError(r, err)
	return report
}

func (r *rig) answer(call *hactar.Call, value string) {
	r.record(hactar.Entry{Index: len(r.journal) - 1, Digest: call.Digest(), Value: []byte(value)})
}

const (
	ample  = 1e9
	summer = `let sum = 0; for (let n; n = vance.tools.call("next", {sum}); ) sum += n; sum`
)

func TestARunawayScriptIsEnded(t *testing.T) {
	for name, c := range map[string]struct {
		source     string
		statements int64
		reason     string
	}{
		"loop":                  {`for (;;) try { for (;;); } catch {}`, 1, "compute budget"},
		"regular expression":    {`/^(a+)+(?=b)\1$/.test("a".repeat(80))`, 1, "compute budget"},
		"allocation":            {`const all = []; for (;;) all.push(new ArrayBuffer(1e6))`, ample, "256 MiB"},
		"built-in's allocation": {`new Uint8Array(6e8).fill(1).length`, ample, "256 MiB"},
	} {
		t.Run(name, func(t *testing.T) { require.Contains(t, newRig(t, c.source, c.statements).next().Error, c.reason) })
	}
}

func TestGarbageDoesNotCountAsMemory(t *testing.T) {
	require.Equal(t, "400", newRig(t, `let n = 0; while (n < 400) new ArrayBuffer(1e6), n++; n`, ample).next().Result)
}

func TestAStepEndsWhenItsTimeIsUpOrItIsStopped(t *testing.T) {
	r := newRig(t, `for (;;);`, ample)
	stopped, stop := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer stop()
	_, err := r.runner.step(stopped, r.job)
	require.ErrorIs(t, err, stopped.Err())

	r.Within = 50 * time.Millisecond
	require.True(t, r.next().TimedOut)
	require.Empty(t, r.runner.idle)
}

func TestOneChildServesAllCallsAndIsReplacedIfItDies(t *testing.T) {
	r := newRig(t, summer, ample)
	call := r.next().Call
	first := r.runner.idle[0]
	require.Equal(t, call, r.next().Call, "a step whose commit was lost can be made again")
	for range 100 {
		r.answer(call, "2")
		call = r.next().Call
	}
	require.Same(t, first, r.runner.idle[0])

	require.NoError(t, first.cmd.Process.Kill())
	r.answer(call, "0")
	require.Equal(t, "200", r.next().Result)
	require.Empty(t, r.runner.idle)
}

func TestTheChildThatHasWaitedLongestMakesRoom(t *testing.T) {
	r := newRig(t, summer, ample)
	r.runner.room = 1
	r.next()
	first := r.runner.idle[0]
	r.journal = nil
	r.record(hactar.Program{Seed: "another"})
	r.next()
	require.Len(t, r.runner.idle, 1)
	require.NotNil(t, first.cmd.ProcessState, "it has ended")
}

func TestAReplayThatGoesAstrayFails(t *testing.T) {
	r := newRig(t, summer, ample)
	r.answer(&hactar.Call{Tool: "other"}, "1")
	require.Contains(t, r.next().Error, "call 1 is not the one that it made before")
}

func TestAChildHasNoEnvironment(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	t.Setenv("SLACK_BOT_TOKEN", "secret")
	r := newRig(t, summer, ample)
	r.next()
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", r.runner.idle[0].cmd.Process.Pid))
	require.NoError(t, err)
	require.Empty(t, environment)
}

func BenchmarkCall(b *testing.B) {
	r := newRig(b, summer, ample)
	for b.Loop() {
		r.answer(r.next().Call, "1")
	}
}
