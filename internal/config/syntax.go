package config

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
)

const quoteStars = "a name that starts with * needs quotes"

// syntaxError never repeats the file's text, as the parser's own rendering does: it may hold a key.
func (l *loader) syntaxError(err error, text string) {
	var syntax yaml.Error
	if !errors.As(err, &syntax) || syntax.GetToken() == nil {
		l.fail(0, "this is not valid YAML")
		return
	}
	line, lines := syntax.GetToken().Position.Line, strings.Split(text, "\n")
	for i := max(line-1, 0); i < min(line+1, len(lines)); i++ {
		content := strings.TrimLeft(lines[i], " \t\u00a0")
		if indent := lines[i][:len(lines[i])-len(content)]; strings.Contains(indent, "\t") {
			l.fail(i+1, "this line is indented with a tab: YAML takes only spaces")
			return
		} else if strings.Contains(indent, "\u00a0") {
			l.fail(i+1, "this line is indented with non-breaking spaces: type plain ones")
			return
		}
	}
	joined := regexp.MustCompile(`^[ -]*[a-z_]+:[^\s/]\S*$`)
	for i := max(line-2, 0); i < min(line, len(lines)); i++ {
		if joined.MatchString(lines[i]) {
			l.fail(i+1, "a key needs a space after its colon")
			return
		}
	}
	message, _, _ := strings.Cut(syntax.GetMessage(), `: "`) // what follows is the file's text
	if line >= 1 && line <= len(lines) && strings.Contains(lines[line-1], "*") {
		message += " (" + quoteStars + ")"
	}
	l.fail(line, "this is not valid YAML: %s", message)
}
