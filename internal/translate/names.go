package translate

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// namer gives one request's tools and calls names that the seat accepts. What is legal already stays as it is.
type namer struct {
	rules   llm.Naming
	taken   map[fingerprint]bool   // names in use at the seat; filled when the first name has to change
	tools   []llm.Tool             // as the client declared them
	changed map[string]rawjson.Str // by the client's namespace and name
	renamed map[string]original    // by the seat's name, for the way back
	usedIDs map[fingerprint]bool
}

// original is a tool as the client knows it. It holds none of the request's body.
type original struct {
	name, namespace rawjson.Str
	form            llm.ToolKind
}

// fingerprint stands for a name in a set that outlives the request's body.
type fingerprint uint64

func fingerprintOf(s rawjson.Str) fingerprint {
	const offset, prime = 14695981039346656037, 1099511628211 // FNV-1a
	sum := fingerprint(offset)
	for _, c := range s.Bytes() {
		sum = (sum ^ fingerprint(c)) * prime
	}
	return sum
}

func newNamer(rules llm.Naming, r *llm.Request) *namer {
	return &namer{rules: rules, tools: r.Tools, usedIDs: make(map[fingerprint]bool, len(r.Messages)/2)}
}

// tool returns the seat's name for a tool, the same each time it is asked.
func (n *namer) tool(namespace, name rawjson.Str) rawjson.Str {
	if len(namespace) == 0 && n.isLegalName(name) {
		return name
	}
	key := namespace.String() + "\x00" + name.String()
	if known, ok := n.changed[key]; ok {
		return known
	}
	if n.changed == nil {
		n.changed, n.taken = map[string]rawjson.Str{}, map[fingerprint]bool{}
		for i := range n.tools {
			if len(n.tools[i].Namespace) == 0 {
				n.taken[fingerprintOf(n.tools[i].Label())] = true
			}
		}
	}
	flat := rawjson.Str(name.Bytes())
	if len(namespace) > 0 && !namespace.Is("functions") { // Codex's default namespace, whose tools its prompts name bare
		flat = slices.Concat(namespace.Bytes(), []byte("__"), flat)
	}
	if !n.isLegalName(flat) || n.taken[fingerprintOf(flat)] {
		flat = hashed(flat, key, n.rules.MaxToolName)
	}
	n.changed[key], n.taken[fingerprintOf(flat)] = flat, true
	return flat
}

// declare is tool for a declared tool, whose calls must get their name and form back.
func (n *namer) declare(tool *llm.Tool) rawjson.Str {
	name := n.tool(tool.Namespace, tool.Label())
	if tool.Kind != llm.Function || len(tool.Namespace) > 0 || string(name) != string(tool.Name) {
		if n.renamed == nil {
			n.renamed = map[string]original{}
		}
		n.renamed[string(name)] = original{slices.Clone(tool.Label()), slices.Clone(tool.Namespace), tool.Kind}
	}
	return name
}

func (n *namer) isLegalName(name rawjson.Str) bool {
	if len(name) == 0 || len(name) > n.rules.MaxToolName || n.rules.LetterFirst && !isLetter(name[0]) {
		return false
	}
	for _, c := range name {
		if !isPlain(c) && strings.IndexByte(n.rules.NameExtras, c) < 0 {
			return false
		}
	}
	return true
}

// callID returns the seat's id for the history's next call: legal, and unlike any before it.
func (n *namer) callID(id rawjson.Str) rawjson.Str {
	legal := id
	if len(id) == 0 || !isLegalID(id, n.rules) || n.usedIDs[fingerprintOf(id)] {
		if legal = legalID(id, n.rules, 0); n.usedIDs[fingerprintOf(legal)] {
			legal = legalID(id, n.rules, len(n.usedIDs))
		}
		n.usedIDs[fingerprintOf(legal)] = true
	}
	n.usedIDs[fingerprintOf(id)] = true
	return legal
}

const (
	shortID       = 9
	longestOwnID  = 40 // of an id that proxyd makes
	alphanumerics = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

func isLegalID(id rawjson.Str, rules llm.Naming) bool {
	if rules.NineCharIDs {
		return len(id) == shortID && !slices.ContainsFunc(id, func(c byte) bool { return strings.IndexByte(alphanumerics, c) < 0 })
	}
	if rules.MaxCallID > 0 && len(id) > rules.MaxCallID {
		return false
	}
	return !rules.PlainIDs || !slices.ContainsFunc(id, func(c byte) bool { return !isPlain(c) })
}

// legalID rewrites an id. The salt tells apart calls that share one.
func legalID(id rawjson.Str, rules llm.Naming, salt int) rawjson.Str {
	identity := id.String() + "\x00" + strconv.Itoa(salt)
	if rules.NineCharIDs {
		digest := sha256.Sum256([]byte(identity))
		for i, b := range digest[:shortID] {
			digest[i] = alphanumerics[int(b)%len(alphanumerics)]
		}
		return slices.Clone(digest[:shortID])
	}
	stem := id.Bytes()
	if len(stem) == 0 {
		stem = []byte("call")
	}
	limit := longestOwnID
	if rules.MaxCallID > 0 {
		limit = min(limit, rules.MaxCallID)
	}
	return hashed(stem, identity, limit)
}

// hashed keeps as much of the stem as is legal everywhere and fits, and ends it with a digest of the identity.
func hashed(stem []byte, identity string, limit int) rawjson.Str {
	const digestBytes = 6
	out := make([]byte, 0, limit)
	if len(stem) == 0 || !isLetter(stem[0]) {
		out = append(out, '_')
	}
	for _, c := range stem[:max(0, min(len(stem), limit-len(out)-1-2*digestBytes))] {
		if !isPlain(c) {
			c = '_'
		}
		out = append(out, c)
	}
	digest := sha256.Sum256([]byte(identity))
	return hex.AppendEncode(append(out, '_'), digest[:digestBytes])
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' }

func isPlain(c byte) bool { return isLetter(c) || c-'0' < 10 || c == '-' }
