package translate

import (
	"slices"
	"strconv"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Terms is what a request, as one seat got it, asks of the reply. It holds none of the request's body.
type Terms struct {
	Rewritten     bool  // the request was translated, so the seat saw only plain functions
	ForcesCall    bool  // the answer must call a tool
	HasVendorTool bool  // some tool is one that the vendor runs
	Searches      bool  // it is a translated web search, whose sources are to follow the text
	SoleCall      bool  // Request.SoleCall
	Answers       int64 // Request.Answers
	Issuer        llm.Issuer
	Offered       Offered

	nonce   string
	renamed map[string]original
	usedIDs map[fingerprint]bool
}

func (j *Job) terms(seen *llm.Request) Terms {
	r := j.Request
	searches := seen != r && r.OnlySearches() // some vendors' searches show as no block, so none can be demanded
	return Terms{
		Searches:      searches && r.Format.Kind == llm.FormatText,
		ForcesCall:    r.Choice.Forced() && len(r.Tools) > 0 && !searches,
		HasVendorTool: slices.ContainsFunc(r.Tools, func(t llm.Tool) bool { return t.Kind == llm.Vendor }),
		SoleCall:      r.SoleCall, Answers: r.Answers, Issuer: j.Issuer, nonce: j.Nonce, Offered: offeredBy(r, seen),
	}
}

// Original returns a seat's call with the name and form that the client knows.
func (t *Terms) Original(call llm.CallHead, form llm.ToolKind) (*llm.CallHead, llm.ToolKind) {
	if call.Sole = t.SoleCall; t.Rewritten {
		call.Namespace, call.Native = nil, nil
	}
	if tool, ok := t.renamed[call.Name.String()]; ok {
		call.Name, call.Namespace, form = tool.name, tool.namespace, tool.form
	}
	return &call, form
}

// Wraps reports whether the seat's function of that name stands for a free-text tool of the client's.
func (t *Terms) Wraps(name string) bool { return t.renamed[name].form == llm.Custom }

// FreshID keeps the seat's id unless it is missing or repeats one, since clients lose the result of a repeated id.
func (t *Terms) FreshID(id rawjson.Str) rawjson.Str {
	if t.usedIDs == nil {
		t.usedIDs = map[fingerprint]bool{}
	}
	if len(id) == 0 || t.usedIDs[fingerprintOf(id)] {
		id = hashed([]byte("call"), t.nonce+"\x00"+strconv.Itoa(len(t.usedIDs)), longestOwnID)
	}
	t.usedIDs[fingerprintOf(id)] = true
	return id
}

// Unwrap takes a Custom call's text out of its arguments. Models often give the one field a name of their own.
func Unwrap(args rawjson.Str) (rawjson.Str, bool) {
	var doc rawjson.Doc
	root, _ := doc.Parse(args.Bytes()) // what is not JSON has no members
	alone := root.Len() == 1
	for key, value := range root.Members() {
		if value.Kind() == rawjson.String && (alone || key.Is(customField)) {
			return value.Str(), true
		}
	}
	return nil, false
}
