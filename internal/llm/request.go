package llm

import (
	"cmp"
	"slices"
	"strings"

	"proxyd/internal/rawjson"
)

// Request is a client's request. Its Strs, raw JSON and Values are slices of the immutable body.
//
// Package translate turns it into the plain form that WriteRequest is given:
//   - System holds all leading system text. A later system message is left only for a seat with
//     Quirks.SystemAnywhere, and is otherwise marked user text.
//   - Messages alternate between User and Assistant apart from those, start with User, and none is empty.
//     No text is blank.
//   - Every Call has one Result, with its Name filled in, at the start of the next message and in the same order.
//   - All tools and calls are Functions without a namespace. Their names and ids are legal and unique.
//     The one exception is a request that OnlySearches.
//   - Parts are Text, Media that the seat takes, Call, Result (of Text and Media) and Reasoning.
//     Reasoning is there only with this seat's own Proof, or as bare text for Quirks.ReasoningReplay.
//   - Params, Stop and SerialCalls hold nothing that Quirks.Refuses lists, and Choice is unset without tools.
type Request struct {
	Root rawjson.Value

	Model  string
	Stream bool

	System   []Part // from a field of its own; system messages are in Messages
	Messages []Message
	Tools    []Tool // from every place where the dialect declares them

	Choice      Choice
	SerialCalls bool // parallel calls are turned off
	SoleCall    bool // the client's form of reply has room for only one call

	MaxTokens int64             // zero when not given
	Params    [NumParams][]byte // JSON numbers; nil when not given
	Stop      []rawjson.Str
	Reasoning ReasoningRequest
	Format    Format
	Answers   int64 // how many alternatives are wanted; more than one is also in Native

	// WantsUsage is set when the client asked for usage, in a dialect whose streams otherwise lack it.
	WantsUsage bool

	// Extras names what the request holds that this model does not, and that an answer can do without.
	Extras Notes
	// Native names what only a seat of the client's dialect can honour, such as several candidates.
	Native Notes
	// Stateful names a field that refers to history held by the vendor.
	Stateful string
	// ByReference is set when the body names a file or an item, other than an image, that the seat must fetch.
	ByReference bool
	// Background is set when the answer is to be fetched later, so the reply has no usage.
	Background bool

	parts    []Part // backs the slices that NewParts hands out
	taken    int    // bytes, as Take counts them
	overSize bool
}

// RefersToInput reports whether the seat will read input that the body does not hold, whose size is unknown.
func (r *Request) RefersToInput() bool { return r.ByReference || r.Stateful != "" }

// ServiceTier returns the tier or speed that the request asks to be served at, in lower case, or "".
func (r *Request) ServiceTier() string {
	if speed := r.Root.Lookup("speed"); speed.IsSet() && !speed.Is("standard") {
		return strings.ToLower(speed.Text())
	}
	return strings.ToLower(cmp.Or(r.Root.Lookup("service_tier"), r.Root.Lookup("serviceTier")).Text())
}

// Attach returns the part for a file in the request.
func (r *Request) Attach(file *File) Part {
	r.ByReference = r.ByReference || len(file.URL) > 0 && !file.Kind.IsImage()
	return Part{Kind: Media, File: file}
}

// NewParts returns an empty slice with room for n parts, cut from an array that the request reuses.
// It has no room if the request has taken too much.
func (r *Request) NewParts(n int) []Part {
	const longestArray = 1 << 12
	if !r.TakeParts(n) {
		return nil
	}
	if cap(r.parts)-len(r.parts) < n {
		if n > longestArray/8 {
			return make([]Part, 0, n)
		}
		r.parts = make([]Part, 0, max(n, min(2*cap(r.parts), longestArray), 8))
	}
	at := len(r.parts)
	r.parts = r.parts[:at+n]
	return r.parts[at : at : at+n]
}

// Reset empties the request and keeps its arrays for the next one, unless they are unusually large.
func (r *Request) Reset() {
	const kept = 1 << 13
	if cap(r.parts) > kept || cap(r.Messages) > kept || cap(r.Tools) > kept {
		*r = Request{}
		return
	}
	clear(r.parts)
	clear(r.Messages)
	clear(r.Tools)
	*r = Request{parts: r.parts[:0], Messages: r.Messages[:0], Tools: r.Tools[:0]}
}

// NoteExtras adds to Extras each set member of object whose key is not among the known.
func (r *Request) NoteExtras(object rawjson.Value, known ...string) {
	for key, value := range object.Members() {
		if word := key.Bytes(); value.IsSet() && !slices.ContainsFunc(known, func(k string) bool { return k == string(word) }) {
			r.Extras.Add(string(word))
		}
	}
}

// ReadModel takes Model from the body, as OpenAI's routes have it.
func (r *Request) ReadModel() error {
	if r.Model = r.Root.Get("model").Text(); r.Model == "" {
		return Invalid("model is required, and must be a string")
	}
	return nil
}

// ReadModelAndStream is ReadModel for a route that can also stream.
func (r *Request) ReadModelAndStream() error {
	if err := r.ReadModel(); err != nil {
		return err
	}
	stream := r.Root.Get("stream")
	if stream.IsSet() && stream.Kind() != rawjson.Bool {
		return Invalid("stream must be true or false")
	}
	r.Stream = stream.True()
	return nil
}

// Number returns a top-level field if it is a number. One of another type is noted in Extras.
func (r *Request) Number(key string) rawjson.Value {
	v := r.Root.Get(key)
	if v.IsSet() && v.Kind() != rawjson.Number {
		r.Extras.Add(key)
		return rawjson.Value{}
	}
	return v
}
