package config

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
)

const (
	quoteStars        = "a name that starts with * needs quotes"
	nonBreakingSpaces = "this line has non-breaking spaces: type plain ones"
)

// syntaxError never repeats the file's text, as the parser's own rendering does: it may hold a key.
func (l *loader) syntaxError(err error, text string) {
	var syntax yaml.Error
	if !errors.As(err, &syntax) || syntax.GetToken() == nil {
		l.fail(0, "this is not valid YAML")
		return
	}
	line, lines := syntax.GetToken().Position.Line, strings.Split(text, "\n")
	for _, slip := range []struct{ pattern, message string }{
		{`^ *\t`, "this line is indented with a tab: YAML takes only spaces"},
		{`^ *\x{a0}|:\x{a0}`, nonBreakingSpaces},
		{`^[ -]*[a-z_]+:[^\s/]\S*$`, "a key needs a space after its colon"},
		{"^ *```", "this line is a Markdown fence: remove it"},
	} {
		pattern := regexp.MustCompile(slip.pattern)
		for i := max(line-2, 0); i < min(line+1, len(lines)); i++ { // the parser may notice a line early or late
			if pattern.MatchString(lines[i]) {
				l.fail(i+1, "%s", slip.message)
				return
			}
		}
	}
	message, _, _ := strings.Cut(syntax.GetMessage(), `: "`) // what follows is the file's text
	if line >= 1 && line <= len(lines) && strings.Contains(lines[line-1], "*") {
		message += " (" + quoteStars + ")"
	}
	l.fail(line, "this is not valid YAML: %s", message)
}
