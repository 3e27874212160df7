package markup

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"

	"proxyd/internal/rawjson"
)

// object takes a JSON object. If there is none, the cursor is left where it goes wrong.
func (c *cursor) object() (rawjson.Value, bool) {
	if c.skipSpace(); !bytes.HasPrefix(c.rest(), []byte("{")) {
		return rawjson.Value{}, false
	}
	var raw json.RawMessage
	err := json.NewDecoder(bytes.NewReader(c.rest())).Decode(&raw)
	if damage, ok := errors.AsType[*json.SyntaxError](err); ok {
		c.at += int(damage.Offset) - 1
	} else if err != nil {
		c.at = len(c.text)
	}
	c.at += len(raw)
	root, err := new(rawjson.Doc).ParseStrict(raw)
	return root, err == nil
}

// jsonArguments is the step that takes the open call's arguments as an object.
func jsonArguments(c *cursor) bool {
	root, ok := c.object()
	c.call().JSON = root.Raw()
	return ok
}

// jsonCalls is the step that takes an object with a name and arguments, or a list of them.
func jsonCalls(c *cursor) bool {
	if !c.take("[") {
		return c.jsonCall(false)
	}
	for len(c.calls) <= maxCalls {
		start := c.at
		if !c.jsonCall(false) {
			return false
		}
		if c.call().written = c.text[start:c.at]; !c.take(",") {
			return c.take("]")
		}
	}
	return false
}

var (
	argumentsFirst = regexp.MustCompile(`^\s*\{\s*"(?:arguments|parameters)"`)
	// looseName finds the tool's name in an object that does not parse.
	looseName = regexp.MustCompile(`\bname["']?\s*[:=]\s*["']([\w.-]+)["']`)
	// cutCall is the start of an object that can only be a call.
	cutCall = regexp.MustCompile(`^\s*\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*"([\w.-]+)"\s*,\s*"(?:arguments|parameters)"`)
)

// jsonCall takes one call. A bare one has no markup around it, so only its arguments show that it is not data.
func (c *cursor) jsonCall(bare bool) bool {
	c.skipSpace()
	start := c.at
	head := clip(c.rest(), longestTag)
	c.nameLater = c.nameLater || argumentsFirst.Match(head)
	root, _ := c.object()
	if name, arguments, ok := callIn(root); ok && (arguments != nil || !bare) {
		c.open(name)
		c.call().JSON = arguments
		return true
	}
	if bytes.HasPrefix(head, []byte("{")) {
		tail := c.text[max(start, c.at-longestTag):c.at]
		for _, groups := range append(looseName.FindAllSubmatch(head, 1), looseName.FindAllSubmatch(tail, -1)...) {
			c.namesOffered = c.namesOffered || c.offers(groups[1])
		}
	}
	return false
}

// callIn reads an object that holds a call and nothing else. The arguments are nil if it gives none.
func callIn(object rawjson.Value) (name, arguments []byte, ok bool) {
	if inner := object.Get("function"); inner.Kind() == rawjson.Object && !object.Get("name").IsSet() {
		object = inner
	}
	for key, value := range object.Members() {
		switch {
		case key.Is("name"):
			name = value.Word()
		case key.Is("id"), key.Is("type") && value.Is("function"):
		case arguments != nil || !key.Is("arguments") && !key.Is("parameters"):
			return nil, nil, false
		default:
			if value.Kind() == rawjson.String {
				value, _ = new(rawjson.Doc).ParseStrict(value.Word()) // what is not JSON is no object
			}
			if arguments = value.Raw(); value.Kind() != rawjson.Object {
				return nil, nil, false
			}
		}
	}
	return name, arguments, len(name) > 0
}
