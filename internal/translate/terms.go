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
	SoleCall      bool  // Request.SoleCall
	Answers       int64 // Request.Answers
	Issuer        llm.Issuer

	nonce    string
	declared []fingerprint
	renamed  map[string]original
	usedIDs  map[fingerprint]bool
}

func (j *Job) terms(seen *llm.Request) Terms {
	r := j.Request
	return Terms{
		ForcesCall:    r.Choice.Forced() && len(r.Tools) > 0,
		HasVendorTool: slices.ContainsFunc(r.Tools, func(t llm.Tool) bool { return t.Kind == llm.Vendor }),
		SoleCall:      r.SoleCall, Answers: r.Answers, Issuer: j.Issuer, nonce: j.Nonce, declared: declaredNames(seen),
	}
}

// Offers reports whether the seat may call a function of that name, as far as the request shows.
func (t *Terms) Offers(name rawjson.Str) bool {
	_, found := slices.BinarySearch(t.declared, fingerprintOf(name))
	return found || len(t.declared) == 0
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

// FreshID keeps the seat's id unless it is missing or repeats one, since clients lose the result of a repeated id.
func (t *Terms) FreshID(id rawjson.Str) rawjson.Str {
	if t.usedIDs == nil {
		t.usedIDs = map[fingerprint]bool{}
	}
	if len(id) == 0 || t.usedIDs[fingerprintOf(id)] {
		const longest = 40
		id = hashed([]byte("call"), t.nonce+"\x00"+strconv.Itoa(len(t.usedIDs)), longest)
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
