package marvin

import (
	"fmt"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/prose"
)

// These keep the cost of a task from growing with the tree.
const (
	mostEarlier = 20
	mostQuoted  = 128 << 10
)

// briefing tells a task what it is part of and what came before it, and then more.
func (s *pass) briefing(n *node, more ...string) []engines.Message {
	text := prose.Paragraphs(s.purpose(n), s.earlier(n), prose.Paragraphs(more...))
	if text == "" {
		return nil
	}
	return engines.Briefing(text)
}

func (s *pass) purpose(n *node) string {
	switch n.parent {
	case nil:
		return ""
	case s.Root:
		return "Your task is one part of this goal:\n" + s.notes.Read(s.Root.Goal)
	}
	return s.purpose(n.parent) + "\n\nWithin that, it is part of:\n" + s.notes.Read(n.parent.Goal)
}

// earlier quotes the results that a node, or any above it, has waited for. An
// aggregate gets all of its own siblings' and no others.
func (s *pass) earlier(n *node) string {
	if n.Kind == aggregateTask {
		return "The results to merge:\n\n" + s.quote(n.awaited())
	}
	var nodes []*node
	for ; n != nil; n = n.parent {
		nodes = slices.Concat(n.awaited(), nodes)
	}
	switch {
	case len(nodes) == 0:
		return ""
	case len(nodes) > mostEarlier:
		return fmt.Sprintf("The last %d of %d results so far:\n\n%s", mostEarlier, len(nodes), s.quote(nodes[len(nodes)-mostEarlier:]))
	}
	return "The results so far:\n\n" + s.quote(nodes)
}

// quote gives results to a model. If they are too long together, the longest are cut.
func (s *pass) quote(nodes []*node) string {
	results, sizes := make([]string, len(nodes)), make([]int, len(nodes))
	for i, n := range nodes {
		results[i] = s.resultOf(n)
		sizes[i] = len(results[i])
	}
	share := fairShare(sizes, mostQuoted)
	for i, n := range nodes {
		if len(results[i]) > share {
			results[i] = strings.ToValidUTF8(results[i][:share], "") + "\n[the rest is left out]"
		}
		results[i] = fmt.Sprintf("--- Task %s: %s ---\n%s", n.number(), s.label(n), results[i])
	}
	return strings.Join(results, "\n\n")
}

// fairShare returns the largest cap under which sizes add up to no more than total.
func fairShare(sizes []int, total int) int {
	left := total
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if share := left / (len(sizes) - i); size > share {
			return share
		}
		left -= size
	}
	return total
}
