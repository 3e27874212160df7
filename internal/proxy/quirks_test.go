package proxy_test

import (
	"strings"
	"testing"

	"proxyd/internal/standin"
)

func TestFieldsThatAModelRefusesOnlyAtTimes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		seat, field string
		extra       map[string]any
		kept        bool
	}{
		{"$messages, api_model: claude-sonnet-4-5", "top_p", map[string]any{"top_p": 0.9, "temperature": 0.5}, false},
		{"$messages, api_model: claude-sonnet-4-5", "top_p", map[string]any{"top_p": 0.9}, true},
		{"$chat, api_model: gpt-5", "n", map[string]any{"n": 1}, false},
		{"$chat, api_model: gpt-4o", "n", map[string]any{"n": 1}, true},
	} {
		r := start(t, ladder(c.seat))
		conversation := hello()
		conversation.Extra = c.extra
		got := r.send(r.client(standin.Chat), conversation)
		equal(t, c.seat+": sent "+c.field, strings.Contains(string(r.a.Last().Body), `"`+c.field+`":`), c.kept)
		equal(t, c.seat+": named as dropped", got.sanctum("Dropped") == c.field, !c.kept)
	}
}

func TestAFieldOfTheWrongTypeIsNamedAsDropped(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"))
	conversation := hello()
	conversation.Extra = map[string]any{"temperature": "0.2", "stop_sequences": "END"}
	dropped := r.send(r.client(standin.Messages), conversation).sanctum("Dropped")
	contains(t, dropped, "temperature")
	contains(t, dropped, "stop_sequences")
}
