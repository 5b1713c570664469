package markdown

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// likelyToFit is the length up to which fits is asked about a whole text.
const likelyToFit = 4096

// Split cuts text into one or more pieces that each fit: between blocks where it
// can, else between lines, else between words. A code block that is cut is
// closed and opened again, and a table repeats its head. Only white space at the
// cuts is lost. A character that does not fit on its own is a piece all the same.
func Split(text string, fits func(string) bool) []string { return SplitFirst(text, fits, math.MaxInt) }

// SplitFirst returns the first pieces of Split, without the cost of finding the rest.
func SplitFirst(text string, fits func(string) bool, most int) []string {
	if len(text) <= likelyToFit && fits(text) {
		return []string{text}
	}
	return cut(text, fits, most)
}

// Lead returns the first piece of a text, trimmed even if that is all of it.
func Lead(text string, fits func(string) bool) string { return cut(text, fits, 1)[0] }

func cut(text string, fits func(string) bool, most int) (pieces []string) {
	s := splitter{text: text, fits: fits, spans: findSpans(text, fits)}
	for from := 0; from < len(text) && len(pieces) < most; {
		to, piece := s.next(from)
		if from = to; strings.TrimSpace(piece) != "" {
			pieces = append(pieces, piece)
		}
	}
	if pieces == nil {
		return []string{""}
	}
	return pieces
}

type splitter struct {
	text  string
	fits  func(string) bool
	spans []span
}

// next returns the piece that starts at an offset, and where it ends.
func (s *splitter) next(from int) (to int, piece string) {
	most := s.reach(from)
	if most == from {
		_, size := utf8.DecodeRuneInString(s.text[from:])
		return from + size, s.text[from : from+size]
	}
	if most < len(s.text) {
		for _, suits := range []func(int) bool{s.startsBlock, s.startsOuterLine, s.startsLine, s.startsWord} {
			to := most
			for to > (from+most)/2 && !suits(to) {
				to--
			}
			if to > (from+most)/2 && s.fits(s.piece(from, to)) {
				return to, s.piece(from, to)
			}
		}
	}
	return most, s.piece(from, most)
}

// reach returns nearly the furthest end of a piece that fits. It doubles before
// it bisects, so its cost depends on the piece and not on the rest of the text.
func (s *splitter) reach(from int) int {
	const firstTry, precision = 512, 32
	good, bad := from, len(s.text)+1
	for low := from; low < len(s.text) && (bad > len(s.text) || bad-low > max((low-from)/precision, 1)); {
		probe := (low + bad) / 2
		if bad > len(s.text) {
			probe = min(from+max(2*(low-from), firstTry), len(s.text))
		}
		if to := s.cuttable(probe); to <= good {
			low = probe
		} else if s.fits(s.piece(from, to)) {
			low, good = probe, to
		} else {
			bad = probe
		}
	}
	return good
}

// cuttable moves an offset back out of a character, a fence or a table's head.
func (s *splitter) cuttable(at int) int {
	for back := 0; back < utf8.UTFMax-1 && 0 < at && at < len(s.text) && !utf8.RuneStart(s.text[at]); back++ {
		at--
	}
	switch in := s.spanAround(at); {
	case in == nil:
	case at <= in.body:
		return in.start
	case at >= in.tail:
		return s.cuttable(in.tail - 1)
	}
	return at
}

func (s *splitter) spanAround(at int) *span {
	i, _ := slices.BinarySearchFunc(s.spans, at, func(in span, at int) int { return in.start - at })
	if i > 0 && at < s.spans[i-1].end {
		return &s.spans[i-1]
	}
	return nil
}

func (s *splitter) piece(from, to int) string {
	first, last := s.spanAround(from), s.spanAround(to)
	var head string
	if first != nil {
		end := min(to, first.end)
		head = first.open + first.dedent(s.text[from:end], s.text[from-1] == '\n')
		from = end
	}
	piece := head + s.text[from:to]
	if last == nil || last.fence == "" {
		return strings.TrimRightFunc(strings.TrimLeft(piece, "\r\n"), unicode.IsSpace)
	}
	margin := last.margin
	if last == first {
		margin = ""
	}
	return strings.TrimSuffix(strings.TrimLeft(piece, "\r\n"), "\n") + "\n" + margin + last.fence
}

func (s *splitter) startsLine(at int) bool { return s.text[at-1] == '\n' && s.cuttable(at) == at }

// startsOuterLine passes over indented prose, which would be taken for code at
// the start of a message.
func (s *splitter) startsOuterLine(at int) bool {
	return s.startsLine(at) && (!unicode.IsSpace(rune(s.text[at])) || s.spanAround(at) != nil)
}

func (s *splitter) startsBlock(at int) bool {
	if !s.startsOuterLine(at) || s.spanAround(at) != nil {
		return false
	}
	before := strings.TrimRightFunc(s.text[:at], unicode.IsSpace)
	paragraph := before[strings.LastIndexByte(before, '\n')+1:]
	return strings.Count(s.text[len(before):at], "\n") > 1 && !strings.HasPrefix(paragraph, "#")
}

// startsWord passes over punctuation, which may be markup at the start of a line.
func (s *splitter) startsWord(at int) bool {
	return s.text[at-1] == ' ' && startsWord(s.text[at]) && s.cuttable(at) == at
}
