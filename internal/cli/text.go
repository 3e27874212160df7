package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, " · ")
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

func howMany(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func isPlainWord(text string) bool { return regexp.MustCompile(`^[\w@./:-]+$`).MatchString(text) }

// configValue writes text as a YAML value.
func configValue(text string) string {
	if isPlainWord(text) {
		return text
	}
	return strconv.Quote(text)
}

// shellArgument writes text as one word of a POSIX shell.
func shellArgument(text string) string {
	if isPlainWord(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
