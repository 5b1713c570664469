package session

import (
	"slices"

	"towel/engines"
	"towel/recipes"
)

// mustWait reports whether a call must wait before its guard may see it.
func (s *Session) mustWait(w *Work) bool {
	if w.Tool != nil {
		// Undoing something must not overtake the end of it.
		return slices.ContainsFunc(s.Work, func(other *Work) bool { return other.Process == w.Process && other.Cancelled })
	}
	for _, p := range s.Lineage(s.Process(w.Process)) {
		if !s.overLimit(p) {
			continue
		}
		if !p.LimitReported {
			p.LimitReported = true
			s.Tell(p, engines.LimitReached{SpentUSD: p.SpentUSD, SpentTokens: p.SpentTokens, Starts: p.Starts})
		}
		return true
	}
	return false
}

func (s *Session) overLimit(p *Process) bool {
	limit := p.Limit
	return limit.USD > 0 && p.SpentUSD >= limit.USD ||
		limit.Tokens > 0 && p.SpentTokens >= limit.Tokens ||
		limit.Starts > 0 && p.Starts > limit.Starts ||
		!limit.Until.IsZero() && !s.Now.Before(limit.Until)
}

// countStart counts a new process against those above it that keep count.
func (s *Session) countStart(parent *Process) {
	for _, p := range s.Lineage(parent) {
		if p.Limit.Starts > 0 {
			p.Starts++
			s.TouchProcess(p)
		}
	}
}

func (s *Session) countTokens(w *Work, tokens int64) {
	for _, p := range s.Lineage(s.Process(w.Process)) {
		if p.Limit.Tokens > 0 {
			p.SpentTokens += tokens
			s.TouchProcess(p)
		}
	}
}

// WithinLimits reports whether a tool is left to a process by all those above it.
func (s *Session) WithinLimits(p *Process, tool string) bool {
	return !slices.ContainsFunc(s.Lineage(p), func(above *Process) bool {
		return above.Limit.Tools != nil && !recipes.ToolPatterns(above.Limit.Tools).Allow(tool)
	})
}
