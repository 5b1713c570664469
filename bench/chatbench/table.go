package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"
)

var (
	waterfalls = trial{Workload: "waterfall", AtOnce: 64, Runs: math.MaxInt32, Time: 5 * time.Second}
	chats      = trial{Workload: "chat", AtOnce: 64, Runs: math.MaxInt32, Time: 5 * time.Second}
	clicks     = trial{Workload: "waterfall", AtOnce: 1, Runs: math.MaxInt32, Time: 3 * time.Second}
	councils   = trial{Workload: "council7", AtOnce: 1, Runs: math.MaxInt32, Time: 3 * time.Second, Delay: 200 * time.Millisecond}
	waiting    = trial{Workload: "parked", AtOnce: 64, Runs: 10_000, Time: time.Hour}
	crowd      = trial{Workload: "parked", AtOnce: 64, Runs: 100_000, Time: time.Hour, Restart: true}

	bothPeers = []contender{nodePeer, dbosPeer}
)

// row is a line of the table, with the goal that Towel has there.
type row struct {
	measure string
	trial   trial
	figure  func(figures) float64
	ours    contender
	peers   []contender
	goal    goal
}

// goal judges Towel's figure, given those of the peers.
type goal func(s sitting, ours float64, peers []float64) (verdict string, met bool)

func rate(f figures) float64   { return f.RunsPerSecond }
func resume(f figures) float64 { return f.Resume }
func memory(f figures) float64 { return f.EndMiB }

var rows = []row{
	{"Waterfalls a second, 64 at once", waterfalls, rate, towel, bothPeers, timesTheBest(3)},
	{"Chat turns a second, 64 at once", chats, rate, towel, bothPeers, timesTheBest(3)},
	{"Waterfalls a second, Towel on Redis", waterfalls, rate, towelOnRedis, bothPeers, timesTheBest(2)},
	{"Click to next model call, p50 ms", clicks, resume, towel, bothPeers, shareOfTheLeast(0.5)},
	{"Council of 7 on a 200 ms model, ms", councils, func(f figures) float64 { return f.Run }, towel, []contender{nodePeer}, atMost(412)},
	{"MiB with 10,000 runs waiting", waiting, memory, towel, bothPeers, shareOfTheLeast(0.25)},
	{"MiB with 100,000 runs waiting", crowd, memory, towel, nil, within(1.25, "MiB with 10,000", waiting, memory)},
	{
		"Start to ready with 100,000 waiting, ms", crowd, func(f figures) float64 { return f.FullStart }, towel, nil,
		within(2, "ms with an empty store", crowd, func(f figures) float64 { return f.EmptyStart }),
	},
	{"Waterfalls a second, with budgets", waterfalls, rate, towelOnBudget, bothPeers, timesTheBest(3)},
	{"Chat turns a second, with budgets", chats, rate, towelOnBudget, bothPeers, timesTheBest(3)},
	{"Click to next model call, with budgets", clicks, resume, towelOnBudget, bothPeers, shareOfTheLeast(0.5)},
}

func timesTheBest(factor float64) goal {
	return func(_ sitting, ours float64, peers []float64) (string, bool) {
		ratio := ours / slices.Max(peers)
		return fmt.Sprintf("%.2f× the better peer; goal: at least %g×", ratio, factor), ratio >= factor
	}
}

func shareOfTheLeast(share float64) goal {
	return func(_ sitting, ours float64, peers []float64) (string, bool) {
		ratio := ours / slices.Min(peers)
		return fmt.Sprintf("%.2f× the better peer; goal: at most %g×", ratio, share), ratio <= share
	}
}

func atMost(limit float64) goal {
	return func(_ sitting, ours float64, _ []float64) (string, bool) {
		return fmt.Sprint("goal: at most ", limit), ours <= limit
	}
}

// within compares Towel with itself.
func within(factor float64, what string, t trial, figure func(figures) float64) goal {
	return func(s sitting, ours float64, _ []float64) (string, bool) {
		base := s.median(t, towel, figure)
		return fmt.Sprintf("%.2f× the %s %s; goal: under %g×", ours/base, number(base), what, factor), ours < factor*base
	}
}

type tableCommand struct {
	Rounds int `default:"3" help:"How often to take each figure. The table gives the median."`
}

// sitting is the results of all rounds.
type sitting map[entry][]figures

type entry struct {
	trial     trial
	contender contender
}

func (s sitting) median(t trial, c contender, figure func(figures) float64) float64 {
	return quantile(s[entry{t, c}], 0.5, figure)
}

// Run has the contenders take turns, so that a machine's drift falls on all alike.
func (c tableCommand) Run(w *workshop) error {
	s := sitting{}
	for round := range max(c.Rounds, 1) {
		for _, r := range rows {
			for _, who := range append([]contender{r.ours}, r.peers...) {
				e := entry{r.trial, who}
				if len(s[e]) > round {
					continue
				}
				found, err := r.trial.run(w, who)
				if err != nil {
					return err
				}
				s[e] = append(s[e], found)
				fmt.Fprintf(os.Stderr, "round %d, %s, %s: %s\n", round+1, who, r.trial.Workload, encode(found))
			}
		}
	}
	fmt.Println("| Measure | Towel | Bolt, LangGraph, SQLite | slack-go, DBOS, PostgreSQL | Against the goal | Met |\n|---|---|---|---|---|---|")
	for _, r := range rows {
		fmt.Println("|", strings.Join(s.cells(r), " | "), "|")
	}
	return nil
}

func (s sitting) cells(r row) []string {
	ours, theirs, shown := s.median(r.trial, r.ours, r.figure), []float64(nil), map[contender]string{}
	for _, peer := range r.peers {
		figure := s.median(r.trial, peer, r.figure)
		theirs, shown[peer] = append(theirs, figure), number(figure)
	}
	verdict, met := r.goal(s, ours, theirs)
	return []string{r.measure, number(ours), shown[nodePeer], shown[dbosPeer], verdict, map[bool]string{true: "yes", false: "**no**"}[met]}
}

func number(x float64) string {
	if x < 100 {
		return fmt.Sprintf("%.3g", x)
	}
	return fmt.Sprintf("%.0f", x)
}
