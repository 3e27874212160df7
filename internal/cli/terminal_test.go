package cli

import (
	"strings"
	"testing"
)

func TestATerminalGetsColourAndWrapping(t *testing.T) {
	for want, screen := range map[string]terminal{
		"> one two three four\\a\n":                              {},
		"> one two\n  three\n  four\\a\n":                        {width: 10},
		"\x1b[31m> \x1b[0m\x1b[1mone two three four\\a\x1b[0m\n": {colour: true},
	} {
		var out strings.Builder
		screen.w = &out
		screen.wrap(phrase{inkRed, "> "}, phrase{inkBold, "one two three four\a"})
		if out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	}
}
