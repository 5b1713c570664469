package wide

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// cost is what a job took. Only cpu says much on a busy machine.
type cost struct {
	cpu, wall time.Duration
	// prompted is the bytes of all requests to the model.
	prompted int
}

func (c cost) plus(other cost) cost {
	return cost{c.cpu + other.cpu, c.wall + other.wall, c.prompted + other.prompted}
}

func (c cost) over(n int) cost {
	return cost{c.cpu / time.Duration(n), c.wall / time.Duration(n), c.prompted / n}
}

type cell struct {
	job  *job
	way  *way
	size int
}

// table holds what has been measured, as often as -count says.
type table struct{ costs map[cell][]cost }

func (t *table) add(j *job, w *way, size int, c cost) {
	if t.costs == nil {
		t.costs = map[cell][]cost{}
	}
	t.costs[cell{j, w, size}] = append(t.costs[cell{j, w, size}], c)
}

// median is zero for what has not been measured.
func (t *table) median(c cell) cost {
	sorted := slices.SortedFunc(slices.Values(t.costs[c]), func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
	if len(sorted) == 0 {
		return cost{}
	}
	return sorted[len(sorted)/2]
}

// print writes Markdown. Growth is the cost of the largest size over that of the
// one before, by the way in where that is worst; 10 is in step with the job.
func (t *table) print(to io.Writer) error {
	if t.costs == nil {
		return nil
	}
	header := []string{"Job", "Sizes"}
	for _, w := range allWays {
		header = append(header, w.name)
	}
	header = append(header, "Growth", "Growth of prompts")
	rows := [][]string{header, slices.Repeat([]string{"---"}, len(header))}
	for _, j := range jobs {
		if row, measured := t.row(j); measured {
			rows = append(rows, row)
		}
	}
	text := "\nMilliseconds of Towel's CPU, at each size:\n\n"
	for _, row := range rows {
		text += "| " + strings.Join(row, " | ") + " |\n"
	}
	_, err := fmt.Fprintln(to, text)
	return err
}

func (t *table) row(j *job) (row []string, measured bool) {
	sizes := j.sizes()
	row = []string{"`" + j.name + "`", fmt.Sprintf("%d, %d, %d %s", sizes[0], sizes[1], sizes[2], j.unit)}
	var growth, promptGrowth float64
	for _, w := range allWays {
		var figures []string
		for _, size := range sizes {
			if c := t.median(cell{j, w, size}); c.cpu > 0 {
				figures, measured = append(figures, fmt.Sprint(c.cpu.Round(time.Millisecond).Milliseconds())), true
			}
		}
		row = append(row, strings.Join(figures, " / "))
		if before, largest := t.median(cell{j, w, sizes[1]}), t.median(cell{j, w, sizes[2]}); before.cpu > 0 {
			growth = max(growth, float64(largest.cpu)/float64(before.cpu))
			promptGrowth = max(promptGrowth, float64(largest.prompted)/float64(max(before.prompted, 1)))
		}
	}
	return append(row, factor(growth), factor(promptGrowth)), measured
}

func factor(f float64) string {
	if f == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f×", f)
}
