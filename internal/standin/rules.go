package standin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// refusal is an error as a vendor reports it.
type refusal struct {
	status  int
	code    string
	message string
}

func (f refusal) Error() string { return f.message }

// asRefusal makes a plain 400 of any error that is not yet a refusal.
func asRefusal(err error) refusal {
	if f, ok := errors.AsType[refusal](err); ok {
		return f
	}
	return refusal{status: http.StatusBadRequest, message: err.Error()}
}

// rule returns an error with that message if the rule is broken. A list of
// them inside cmp.Or gives the first that is.
func rule(broken bool, format string, args ...any) error {
	if broken {
		return fmt.Errorf(format, args...)
	}
	return nil
}

// each returns the first error that check finds, prefixed with its place.
func each[T any](field string, items []T, check func(T) error) error {
	for i, item := range items {
		if err := check(item); err != nil {
			return fmt.Errorf("%s.%d: %w", field, i, err)
		}
	}
	return nil
}

// knownFields refuses an object with a key that is not among the space-separated known ones.
func knownFields(object []byte, known, format string) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(object, &fields); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !oneOf(name, known) {
			return fmt.Errorf(format, name)
		}
	}
	return nil
}

func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// legalName reports whether name is 1 to limit ASCII letters, digits, '_', '-' or runes of also.
func legalName(name string, limit int, also string) bool {
	return name != "" && len(name) <= limit && !strings.ContainsFunc(name, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune("_-"+also, r)
	})
}

func repeats(names []string) bool {
	seen := map[string]bool{}
	for _, name := range names {
		if name != "" && seen[name] {
			return true
		}
		seen[name] = true
	}
	return false
}

func ids(blocks []Block) []string { return convert(blocks, func(b Block) string { return b.ID }) }

// checkOffer holds the rules on tools that every vendor shares.
func (c Conversation) checkOffer() error {
	named := !slices.Contains([]string{"", ChoiceAuto, ChoiceAny, ChoiceNone}, c.Choice)
	qualified := convert(c.Tools, func(t Tool) string { return t.Namespace + "." + cmp.Or(t.Name, t.Type) })
	return cmp.Or(
		rule(repeats(qualified), "tools: Tool names must be unique."),
		rule(c.Choice == ChoiceAny && len(c.Tools) == 0, "tool_choice may only be specified while providing tools."),
		rule(named && !slices.ContainsFunc(c.Tools, func(t Tool) bool { return cmp.Or(t.Name, t.Type) == c.Choice }),
			"tool_choice: Tool '%s' not found in provided tools.", c.Choice),
	)
}
