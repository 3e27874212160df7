package config

import (
	"errors"
	"strings"
)

// KeySource says where a seat's own key comes from. At most one of Value, File and Cmd is set.
type KeySource struct {
	Value Secret // written in the config, or read from Env at load
	Env   string // the variable that was tried, for messages
	File  string // an absolute path, for the caller to read
	Cmd   string // a shell command, for the caller to run
}

// IsSet reports whether there is a key, or a way to get one.
func (k KeySource) IsSet() bool { return k.Value != "" || k.File != "" || k.Cmd != "" }

// atMostOne reports whether any of the settings on these lines is written, and fails if several are.
func (l *loader) atMostOne(names string, lines ...int) bool {
	written := 0
	for _, line := range lines {
		if line == 0 {
			continue
		}
		if written++; written == 2 {
			l.fail(line, "give only one of %s", names)
		}
	}
	return written > 0
}

// literalKey reads a key written in the config under label.
func (l *loader) literalKey(o opt[string], label string) Secret {
	if refersToVariable(o.value) {
		l.failNotExpanded(o.line, label)
	} else if !isKeyText(o.value) {
		l.fail(o.line, "%s %v", label, errKeyText)
	}
	return Secret(o.value)
}

// failNotExpanded refuses a value that refers to a variable, under a key that has an _env form for that.
func (l *loader) failNotExpanded(line int, key string) {
	l.fail(line, "%s is taken as it is written: to read a variable, use %s_env: NAME", key, key)
}

func refersToVariable(text string) bool {
	name, dollar := strings.CutPrefix(text, "$")
	return strings.Contains(text, "${") || strings.HasPrefix(text, "os.environ/") || dollar && madeOf(name, "_") && name == strings.ToUpper(name)
}

// variableName checks that a setting names a variable. Messages show the name, so it must not be the key itself.
func (l *loader) variableName(o opt[string], label string) string {
	if o.valid && (!madeOf(o.value, "_") || MayBeKey(o.value) && o.value != strings.ToUpper(o.value)) {
		l.fail(o.line, "%s takes the name of an environment variable, such as MY_KEY, with no $", label)
		return ""
	}
	return o.value
}

func (l *loader) keyFromVariable(name string, line int) Secret {
	key := strings.TrimSpace(l.getenv(name))
	if !isKeyText(key) {
		l.fail(line, "$%s %v", name, errKeyText)
	}
	return Secret(key)
}

var errKeyText = errors.New("holds a line break, a curly quote or another character that no key has")

func isKeyText(key string) bool {
	return !strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' })
}

// ReadKeyFile reads a file that holds one key, with any byte order mark and white space around it.
// Its error holds neither the key nor the path.
func ReadKeyFile(path string) (Secret, error) {
	content, err := readFile(path)
	if err != nil {
		return "", err
	}
	key := strings.TrimSpace(decodeText(content))
	switch {
	case key == "":
		return "", errors.New("the file is empty")
	case !isKeyText(key):
		return "", errors.New("the file " + errKeyText.Error())
	}
	return Secret(key), nil
}
