package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"

	"proxyd/internal/route"
)

// ink is a terminal's code for a style of text.
type ink string

const (
	inkPlain  ink = ""
	inkBold   ink = "1"
	inkDim    ink = "2"
	inkRed    ink = "31"
	inkGreen  ink = "32"
	inkYellow ink = "33"
)

// phrase is text in one style.
type phrase struct {
	ink  ink
	text string
}

// terminal writes text for people. It makes all text printable, so its callers need not.
// It colours and wraps only on a real terminal: elsewhere a sentence stays on one line, for grep.
type terminal struct {
	w      io.Writer
	colour bool
	width  int // 0 does not wrap
}

// readableWidth is the longest line of prose, however wide the window.
const readableWidth = 100

func newTerminal(w io.Writer) terminal {
	t := terminal{w: w}
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return t
	}
	// The old Windows console prints escape codes as they are.
	understood := os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
	t.colour = understood && os.Getenv("NO_COLOR") == ""
	if width, _, err := term.GetSize(int(file.Fd())); err == nil {
		t.width = min(width, readableWidth)
	}
	return t
}

func (t terminal) paint(p phrase) string {
	text := route.Printable(p.text)
	if !t.colour || p.ink == inkPlain || text == "" {
		return text
	}
	return "\x1b[" + string(p.ink) + "m" + text + "\x1b[0m"
}

func (t terminal) line(phrases ...phrase) {
	var b strings.Builder
	for _, p := range phrases {
		b.WriteString(t.paint(p))
	}
	_, _ = fmt.Fprintln(t.w, strings.TrimRight(b.String(), " "))
}

func (t terminal) heading(text string) {
	t.line()
	t.line(phrase{inkBold, text})
}

// wrap writes lead, then the text wrapped in a column beside it.
func (t terminal) wrap(lead, body phrase) {
	indent := lead.columns()
	var row []string
	used := indent
	for word := range strings.SplitSeq(body.text, " ") {
		size := phrase{text: word}.columns()
		if t.width > 0 && len(row) > 0 && used+size > t.width {
			t.line(lead, phrase{body.ink, strings.Join(row, " ")})
			lead, row, used = phrase{text: strings.Repeat(" ", indent)}, nil, indent
		}
		row, used = append(row, word), used+size+1
	}
	t.line(lead, phrase{body.ink, strings.Join(row, " ")})
}

// table writes rows of equal length in aligned columns, under a dim header.
func (t terminal) table(header []string, rows [][]phrase) {
	top := make([]phrase, len(header))
	for i, name := range header {
		top[i] = phrase{inkDim, name}
	}
	rows = append([][]phrase{top}, rows...)
	widths := make([]int, len(header))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cell.columns())
		}
	}
	for _, row := range rows {
		var cells []phrase
		for i, cell := range row {
			cells = append(cells, cell, phrase{text: strings.Repeat(" ", widths[i]-cell.columns()+2)})
		}
		t.line(cells...)
	}
}

func (p phrase) columns() int { return utf8.RuneCountInString(route.Printable(p.text)) }

// json writes a value indented. It escapes the characters that JSON allows but a terminal would act on or hide.
func (t terminal) json(value any) error {
	var encoded, out strings.Builder
	enc := json.NewEncoder(&encoded)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r == '\n' || unicode.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err := io.WriteString(t.w, out.String())
	return err
}
