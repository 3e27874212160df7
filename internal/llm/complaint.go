package llm

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"proxyd/internal/rawjson"
)

// Complaint is what a seat's error says, in lower case, for telling what it means. It is never shown or stored.
type Complaint struct {
	Codes string // each followed by a space
	Param string // the field that the error names apart from its message
	Text  string

	original string // Text in its own letter case
}

func complaintOf(e rawjson.Value, said string) Complaint {
	details, metadata := e.Get("details"), e.Get("metadata")
	codes := []string{e.Get("type").Text(), e.Get("code").Text(), e.Get("status").Text(), details.Get("error_code").Text(), metadata.Get("error_type").Text()}
	param := e.Get("param").Text()
	for detail := range details.Items() {
		if field := detail.Get("fieldViolations").First().Get("field"); field.IsSet() {
			param = field.Text()
		}
		codes = append(codes, detail.Get("reason").Text())
	}
	// OpenRouter's message is often only "Provider returned error", and the provider's own is in raw.
	text := beforeEcho(said) + " " + clip(string(details.Raw())) + " " + beforeEcho(clip(metadata.Get("raw").Text()))
	return Complaint{Codes: strings.ToLower(clip(strings.Join(codes, " ")) + " "), Param: strings.ToLower(clip(param)), Text: strings.ToLower(text), original: text}
}

// beforeEcho cuts a message where a validator starts to quote the request.
func beforeEcho(said string) string {
	for _, mark := range []string{"input_value", "'input':", `"input":`, `\"input\":`, "'content':", `"content":`, `\"content\":`} {
		said, _, _ = strings.Cut(said, mark)
	}
	return said
}

func clip(text string) string {
	const longest = 2000
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

// endsName reports whether a character can be no part of a word or a field's name.
func endsName(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// notProse matches the first step of a field's path, as in messages.0, input[3] or a leading "messages:",
// and the "input" by which a Python validator means any value.
var notProse = regexp.MustCompile(`^\w+:|\w+(\.\w|\[)|\binput should\b`)

// words splits the text's prose into words and names.
func (c *Complaint) words() []string {
	return strings.FieldsFunc(notProse.ReplaceAllString(c.Text, " "), endsName)
}

// Names reports whether the error has any of the names as a whole word, in its text or as its field.
func (c *Complaint) Names(names ...string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(c.Param+" "+c.Text, endsName),
		func(word string) bool { return slices.Contains(names, word) })
}

// quotation matches where an error may begin to quote: an opening quote or bracket, a colon, or a word such as "near".
var quotation = regexp.MustCompile("(?:^|[^\\pL\\pN])['\"`“‘«(<[][.…]*|(?:[:=]|\\b(?:near|got|found|saw|contains)\\b:?)(?: ?[.…]+| ?['\"`“‘][.…]*| ?)")

// IgnoreEcho judges the failure again without the words that it merely quotes from the request's body.
func (f *Failure) IgnoreEcho(request []byte) {
	const mostSearches = 24
	text := f.Complaint.original
	for at, searches := 0, 0; searches < mostSearches; searches++ {
		opening := quotation.FindStringIndex(text[at:])
		if opening == nil {
			break
		}
		at += opening[1]
		text = text[:at] + text[at+echoLength(text[at:], request):]
	}
	if text != f.Complaint.original && f.UsageLimit == nil && f.Cause != RateLimited {
		f.Complaint.original, f.Complaint.Text = text, strings.ToLower(text)
		f.Cause = f.Complaint.cause(f.Status)
	}
}

// echoLength measures the start of text that is copied from the request: a few words or more, or one whole
// string. A field's name is not counted, since it is what an error points with.
func echoLength(text string, request []byte) int {
	const leastWords = 3
	end, words := 0, 0
	for word := range strings.SplitAfterSeq(text, " ") {
		if closing := strings.IndexAny(word, "'\"`”’"); closing >= 0 && words == 0 {
			name := rawjson.Quoted(word[:closing])
			if bytes.Contains(request, name) && !bytes.Contains(request, append(name, ':')) && strings.Contains(word, "_") {
				return closing
			}
		}
		if end, words = end+len(word), words+1; words == leastWords {
			break
		}
	}
	start := []byte(rawjson.Quote(strings.TrimRightFunc(text[:end], endsName)))
	found := bytes.Index(request, start)
	if !bytes.Contains(start, []byte(" ")) || found < 0 {
		return 0
	}
	source := request[found:]
	for n, r := range text {
		var same bool
		if source, same = bytes.CutPrefix(source, rawjson.Quote(string(r))); !same {
			return n
		}
	}
	return len(text)
}

// fieldMention matches the ways in which an error points at a field.
var fieldMention = regexp.MustCompile(strings.Join([]string{
	`https?://\S+`,     // none: it only looks like a path
	`(\w+)(?:\.\w|\[)`, // a path
	"['\"`](\\w+)['\"`]",
	`(?i:field|parameter|argument|property|key)s?:? (\w+)`,
	`\b(?i:invalid|unknown|bad|for) (\w+):`,
	`\b([a-z]+[_A-Z]\w*)`, // what can only be a name
	`^(\w+) (?:must|should|is required|cannot|may not)`,
}, "|"))

// missingField matches a validator's word for a field that is not there.
var missingField = regexp.MustCompile(`^(\w+): (?:field |is )?required\b`)

// PointsAtField reports whether the error names a field or header of the request, other than the model.
func (c *Complaint) PointsAtField(request rawjson.Value, headers []string) bool {
	if missing := missingField.FindStringSubmatch(c.Text); missing != nil {
		return missing[1] != "model"
	}
	if c.Param != "" && c.Param != "none" && c.Param != "null" { // LiteLLM writes Python's None as a string
		return c.Param != "model"
	}
	if slices.ContainsFunc(headers, func(name string) bool { return strings.Contains(c.Text, strings.ToLower(name)) }) {
		return true
	}
	names := strings.SplitN(c.original, ": ", 8) // a label, as in "Invalid request: messages: too few"
	for _, mention := range fieldMention.FindAllStringSubmatch(c.original, 16) {
		names = append(names, strings.Join(mention[1:], ""))
	}
	return slices.ContainsFunc(names, func(name string) bool { return name != "" && name != "model" && hasField(request, name, 3) })
}

// hasField looks for a key in the request and, unless it is a plain word, in the options nested in it.
func hasField(object rawjson.Value, name string, depth int) bool {
	plain := name == strings.ToLower(name) && !strings.Contains(name, "_")
	for key, value := range object.Members() {
		if key.Is(name) || depth > 1 && !plain && hasField(value, name, depth-1) {
			return true
		}
	}
	return false
}
