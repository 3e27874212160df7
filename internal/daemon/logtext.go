package daemon

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// textHandler writes one line for people: the time, the level unless it is info, the message and the attributes.
type textHandler struct {
	out    io.Writer // safe for concurrent use
	level  slog.Level
	attrs  []byte // rendered
	prefix string // the open groups
}

func (h *textHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h *textHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	next := *h
	next.attrs = slices.Clone(h.attrs)
	for _, a := range attrs {
		next.attrs = appendAttr(next.attrs, h.prefix, a)
	}
	return &next
}

func (h *textHandler) WithGroup(name string) slog.Handler {
	next := *h
	next.prefix += name + "."
	return &next
}

func (h *textHandler) Handle(_ context.Context, r slog.Record) error {
	line := append(r.Time.AppendFormat(make([]byte, 0, 256), time.DateTime), ' ')
	if r.Level != slog.LevelInfo {
		line = append(append(line, r.Level.String()...), ' ')
	}
	line = append(appendPrintable(line, r.Message), h.attrs...)
	r.Attrs(func(a slog.Attr) bool {
		line = appendAttr(line, h.prefix, a)
		return true
	})
	_, err := h.out.Write(append(line, '\n'))
	return err
}

func appendAttr(line []byte, prefix string, a slog.Attr) []byte {
	value := a.Value.Resolve()
	if value.Kind() == slog.KindGroup {
		if a.Key != "" {
			prefix += a.Key + "."
		}
		for _, member := range value.Group() {
			line = appendAttr(line, prefix, member)
		}
		return line
	}
	if a.Key == "" {
		return line
	}
	line = append(appendPrintable(append(line, ' '), prefix+a.Key), '=')
	text := value.String()
	if text == "" || strings.ContainsAny(text, ` "=`) {
		return strconv.AppendQuote(line, text)
	}
	return appendPrintable(line, text)
}

// appendPrintable escapes whatever could end the line or drive a terminal.
func appendPrintable(line []byte, text string) []byte {
	for _, r := range text {
		switch {
		case ' ' <= r && r <= '~':
			line = append(line, byte(r))
		case strconv.IsPrint(r):
			line = utf8.AppendRune(line, r)
		default:
			line = append(line, strings.Trim(strconv.QuoteRune(r), "'")...)
		}
	}
	return line
}
