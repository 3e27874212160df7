package translate

import (
	"slices"
	"unique"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Offered is the tools that a seat may call, as it saw them. Their texts are interned, so they outlive
// the request's body and are shared by all the requests that carry the same tools.
type Offered struct {
	Tools []Offer
	// Complete is set unless the seat may know of tools that the request does not show.
	Complete bool
	// Bytes is about how much memory this keeps alive.
	Bytes int
}

// Offer is one tool.
type Offer struct {
	Kind                    llm.ToolKind
	name, namespace, schema unique.Handle[string]
}

// Name is the tool's name, unescaped.
func (o *Offer) Name() string { return o.name.Value() }

// Namespace is empty for most tools.
func (o *Offer) Namespace() string { return o.namespace.Value() }

// Schema is empty if the tool has none, or it was too large to keep.
func (o *Offer) Schema() string { return o.schema.Value() }

// offeredBy takes the tools of the request that the seat has seen, which may be the client's own.
func offeredBy(client, seen *llm.Request) Offered {
	const mostTools, mostBytes, longestName, offerBytes = 4096, 4 << 20, 1024, 32
	if client.Choice.Mode == llm.ChoiceNone {
		return Offered{Complete: true}
	}
	if len(seen.Tools) > mostTools || len(seen.Choice.Allowed) > mostTools {
		return Offered{}
	}
	o, none := Offered{Tools: make([]Offer, 0, len(seen.Tools)), Complete: client.Stateful == ""}, unique.Make("")
	for i := range seen.Tools {
		tool := &seen.Tools[i]
		name := tool.Label()
		if len(name)+len(tool.Namespace) > longestName {
			return Offered{}
		}
		if tool.Kind == llm.Typed {
			o.Complete = false // a toolset's calls carry the names of its members
		}
		if !allows(&seen.Choice, name) {
			continue
		}
		offer := Offer{tool.Kind, unique.Make(string(name.Bytes())), none, none}
		if len(tool.Namespace) > 0 {
			offer.namespace = unique.Make(string(tool.Namespace.Bytes()))
		}
		if o.Bytes += offerBytes + len(name); o.Bytes+len(tool.Schema) <= mostBytes {
			offer.schema = unique.Make(string(tool.Schema))
			o.Bytes += len(tool.Schema)
		}
		o.Tools = append(o.Tools, offer)
	}
	return o
}

func allows(choice *llm.Choice, name rawjson.Str) bool {
	same := func(other rawjson.Str) bool { return string(other.Bytes()) == string(name.Bytes()) }
	if choice.Mode == llm.ChoiceNamed {
		return same(choice.Name)
	}
	return len(choice.Allowed) == 0 || slices.ContainsFunc(choice.Allowed, same)
}

// Allows reports whether the seat may call a tool of just that name, as far as the request shows.
func (o *Offered) Allows(name []byte) bool {
	return !o.Complete || slices.ContainsFunc(o.Tools, func(t Offer) bool { return t.Name() == string(name) })
}

// Find returns the one tool that a name means: the one so named or, if there is none, the one that
// differs only in letter case, _ and -. An empty namespace fits any. It returns nil if there are two, or none.
func (o *Offered) Find(namespace, name []byte) *Offer {
	var exact, alike *Offer
	alikes := 0
	for i := range o.Tools {
		t := &o.Tools[i]
		switch {
		case len(namespace) > 0 && t.Namespace() != string(namespace) || !isAlike(t.Name(), name):
		case t.Name() != string(name):
			alike, alikes = t, alikes+1
		case exact != nil && exact.namespace != t.namespace:
			return nil
		default:
			exact = t // a later definition replaces an earlier one
		}
	}
	if exact == nil && alikes == 1 {
		return alike
	}
	return exact
}

func isAlike(a string, b []byte) bool {
	for {
		switch {
		case a != "" && (a[0] == '_' || a[0] == '-'):
			a = a[1:]
		case len(b) > 0 && (b[0] == '_' || b[0] == '-'):
			b = b[1:]
		case a == "" || len(b) == 0:
			return len(a) == len(b)
		case a[0] == b[0] || isLetter(a[0]) && a[0]^b[0] == 'a'-'A':
			a, b = a[1:], b[1:]
		default:
			return false
		}
	}
}
