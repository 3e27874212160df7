// Package secret finds API keys, tokens and private keys in a request, and stands placeholders in for them.
// It keeps them from a provider. It is no defence against prompt injection: a model can use a placeholder in a call.
package secret

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// A placeholder is Prefix and hexadecimal digits, none of which JSON escapes.
const (
	Prefix = "PROXYD_SECRET_"
	Length = len(Prefix) + 20
)

// Hidden is one request's secrets, by their placeholders.
type Hidden map[string]string

// Hider hides one agent's secrets.
type Hider struct {
	// Key is asked for only if there is a secret.
	Key   func() []byte
	Agent string
	Hidden

	key []byte
}

func (h *Hider) placeholder(secret []byte) []byte {
	if h.Hidden == nil {
		h.Hidden, h.key = Hidden{}, h.Key()
	}
	mac := hmac.New(sha256.New, h.key)
	mac.Write(append([]byte(h.Agent+"\x00"), secret...))
	placeholder := hex.AppendEncode([]byte(Prefix), mac.Sum(nil))[:Length]
	h.Hidden[string(placeholder)] = string(secret)
	return placeholder
}

// Hide returns the body of a parsed request in pieces, with placeholders for its secrets, or nil if it has none.
// It searches the bytes themselves, so that no field is missed, whether proxyd knows it or not.
func (h *Hider) Hide(body []byte, r *llm.Request) ([][]byte, error) {
	found, err := find(body)
	if err != nil {
		return nil, err
	}
	places := placesIn(body, r)
	var edits []edit
	var encrypted spans
	if len(found) > 0 && r.Root.MayHoldKey("encrypted_content") {
		encrypted = encryptedIn(body)
	}
	for _, s := range found {
		if places.spared.holds(s.from) || encrypted.holds(s.from) {
			continue
		}
		secret := rawjson.Str(body[s.from:s.to]).Bytes()
		if places.arguments.holds(s.from) {
			secret = rawjson.Str(secret).Bytes() // JSON inside a string
		}
		edits = append(edits, edit{s, h.placeholder(secret)})
	}
	for _, s := range places.textFiles {
		data, err := h.hideInFile(rawjson.Str(body[s.from:s.to]))
		if err != nil {
			return nil, err
		}
		if data != nil {
			edits = append(edits, edit{s, data})
		}
	}
	return spliced(body, edits), nil
}

// hideInFile is Hide for a text file in base64. It returns nil if there is nothing to hide.
func (h *Hider) hideInFile(data rawjson.Str) ([]byte, error) {
	text, _ := base64.StdEncoding.AppendDecode(nil, data.Bytes()) // a seat could read no further either
	escaped := rawjson.AppendEscaped(nil, text)
	found, err := find(escaped)
	if len(found) == 0 {
		return nil, err
	}
	edits := make([]edit, len(found))
	for i, s := range found {
		edits[i] = edit{s, h.placeholder(escaped[s.from:s.to].Bytes())}
	}
	return base64.StdEncoding.AppendEncode(nil, rawjson.Str(bytes.Join(spliced(escaped, edits), nil)).Bytes()), nil
}

type edit struct {
	span
	text []byte
}

func spliced(text []byte, edits []edit) (pieces [][]byte) {
	if len(edits) == 0 {
		return nil
	}
	slices.SortFunc(edits, func(a, b edit) int { return a.from - b.from })
	at := 0
	for _, e := range edits {
		if e.from >= at {
			pieces, at = append(pieces, text[at:e.from], e.text), e.to
		}
	}
	return append(pieces, text[at:])
}
