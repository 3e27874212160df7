package config

import (
	"encoding/json"
	"slices"
	"strings"
)

// extraBody is a seat's extra_body, as a JSON object.
type extraBody []byte

func (extraBody) schema([]string) *schema { return &schema{Type: []string{"object", "null"}} }

func (b *extraBody) decode(l *loader, n *node, label string, line int) bool {
	if n.kind != mapNode && n.kind != nullNode {
		return l.fail(line, "%s must be a mapping, as in {temperature: 0.6}", label)
	}
	for _, m := range n.members {
		if part := guardedPart(m.key); part != "" {
			l.fail(m.line, "%s cannot set %s, which would change %s", label, quote(m.key), part)
		}
	}
	if len(n.members) > 0 {
		*b = l.appendJSON(nil, n)
	}
	if len(*b) > maxExtraBody {
		return l.fail(line, "%s is larger than 64 KiB", label)
	}
	return true
}

const maxExtraBody = 64 << 10

// guardedPart says what a top-level field of any dialect governs, if that is not extra_body's to change.
// Servers differ in how they match names, so letter case and underscores are ignored.
func guardedPart(field string) string {
	field = strings.ToLower(strings.ReplaceAll(field, "_", ""))
	for _, guarded := range []struct{ part, fields string }{
		{"the model: use api_model and fallbacks", "model models"},
		{"the history: remove it", "messages input contents prompt system instructions systeminstruction previousresponseid conversation cachedcontent"},
		{"the tools: remove it", "tools toolchoice toolconfig functions functioncall mcpservers"},
		{"streaming: remove it", "stream streamoptions background"},
	} {
		if slices.Contains(strings.Fields(guarded.fields), field) {
			return guarded.part
		}
	}
	return ""
}

// appendJSON stops early once out is past maxExtraBody, since anchors can make a small file a huge value.
func (l *loader) appendJSON(out []byte, n *node) []byte {
	if len(out) > maxExtraBody || !l.countValue() {
		return out
	}
	switch n.kind {
	case nullNode:
		return append(out, "null"...)
	case listNode:
		out = append(out, '[')
		for i, item := range n.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = l.appendJSON(out, item)
		}
		return append(out, ']')
	case mapNode:
		out = append(out, '{')
		for i, m := range n.members {
			if i > 0 {
				out = append(out, ',')
			}
			out = l.appendJSON(append(appendJSONString(out, m.key), ':'), m.value)
		}
		return append(out, '}')
	}
	if literal := literalOf(n.text); n.plain && literal != "" {
		return append(out, literal...)
	}
	return appendJSONString(out, n.text)
}

// literalOf returns the JSON boolean or number that text spells, or "".
func literalOf(text string) string {
	text = strings.TrimPrefix(strings.ToLower(text), "+")
	if digits, ok := strings.CutPrefix(text, "."); ok {
		text = "0." + digits
	} else if digits, ok := strings.CutPrefix(text, "-."); ok {
		text = "-0." + digits
	}
	if json.Valid([]byte(text)) {
		return text
	}
	return ""
}

func appendJSONString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always can be
	return append(out, quoted...)
}
