package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"towel/internal/markdown"
)

// screen is output. On a terminal it ends in a preview, which the next output replaces.
type screen struct {
	out   io.Writer
	style *style
	fd    int
	live  bool
	// editor has the cursor while a line is typed, and keeps that below the output.
	editor      *term.Terminal
	previewRows int
}

func newScreen(out io.Writer) *screen {
	fd, live := terminalOf(out)
	return &screen{out: out, fd: fd, live: live, style: newStyle(live && os.Getenv("NO_COLOR") == "")}
}

func terminalOf(stream any) (fd int, ok bool) {
	file, isFile := stream.(*os.File)
	if !isFile {
		return 0, false
	}
	fd = int(file.Fd())
	return fd, term.IsTerminal(fd) && os.Getenv("TERM") != "dumb"
}

func (s *screen) print(text string) {
	switch {
	case text == "":
	case s.editor != nil:
		fmt.Fprint(s.editor, text+"\n\n")
	default:
		s.preview("")
		fmt.Fprint(s.out, text+"\n\n")
	}
}

// preview shows as much of the end of some Markdown as is sure not to scroll.
func (s *screen) preview(text string) {
	if !s.live || s.editor != nil {
		return
	}
	if s.previewRows > 0 {
		fmt.Fprintf(s.out, "\x1b[%dF\x1b[J", s.previewRows)
	}
	width, height := s.size()
	text = text[max(len(text)-utf8.UTFMax*width*height, 0):] // no more can fit, so a long draft costs no more
	rows := wrap(inert(markdown.PlainText(text)), width-1)
	rows = rows[max(len(rows)-height+1, 0):]
	if s.previewRows = len(rows); len(rows) > 0 {
		fmt.Fprintln(s.out, paint(s.style.faint, strings.Join(rows, "\n")))
	}
}

func (s *screen) size() (width, height int) {
	width, height, err := term.GetSize(s.fd)
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

func wrap(text string, width int) (rows []string) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\t", "    ")) {
		row, used := "", 0
		for glyphs := uniseg.NewGraphemes(strings.TrimSuffix(line, "\n")); glyphs.Next(); {
			if used+glyphs.Width() > width {
				rows, row, used = append(rows, row), "", 0
			}
			row, used = row+glyphs.Str(), used+glyphs.Width()
		}
		rows = append(rows, row)
	}
	return rows
}
