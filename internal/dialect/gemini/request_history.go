package gemini

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// history writes the turns of a translated request.
type history struct {
	w *rawjson.Writer
	t *llm.Fit

	doc        rawjson.Doc
	signatures []rawjson.Str // for each part of the turn being written
	// sendIDs is set when the seat itself gave ids to the latest calls. Some Vertex models refuse the
	// field, and without it calls and results pair by order, which the plain form keeps.
	sendIDs bool
}

func (h *history) message(m *llm.Message) {
	start := len(h.w.Buf)
	if m.Role == llm.Assistant {
		h.w.Lit(`{"role":"model","parts":[`)
	} else {
		h.w.Lit(`{"role":"user","parts":[`)
	}
	empty := len(h.w.Buf)
	if m.Role == llm.Assistant {
		h.modelParts(m.Parts)
	} else {
		h.userParts(m.Parts)
	}
	if len(h.w.Buf) == empty {
		h.w.Buf = h.w.Buf[:start]
		return
	}
	h.w.Lit(`]}`)
}

func (h *history) modelParts(parts []llm.Part) {
	h.placeSignatures(parts)
	firstCall := true
	for i := range parts {
		switch part, signature := &parts[i], h.signatures[i]; {
		case part.Kind == llm.Call:
			h.w.Lit(`{"functionCall":{`)
			h.identify(part)
			h.t.WriteArgsObject(h.w.Lit(`"args":`), part.Args).Lit(`}`)
			if firstCall && signature == nil {
				h.w.Lit(`"thoughtSignature":` + placeholder)
			}
			endPart(h.w, signature)
			firstCall = false
		case part.Kind != llm.Reasoning:
			writeContentPart(h.w, part, signature)
		case signature != nil:
			if h.w.Lit(`{"text":`).Str(part.Text); len(part.Text) > 0 {
				h.w.Lit(`"thought":true`)
			}
			endPart(h.w, signature)
		}
	}
}

// placeSignatures gives each proof's signature to the part that carried it. A client that keeps all
// reasoning at the head of a turn has lost the order, so a signature may also wait for a later part.
// One that finds no text stays on its Reasoning part.
func (h *history) placeSignatures(parts []llm.Part) {
	h.signatures = slices.Grow(h.signatures[:0], len(parts))[:len(parts)]
	clear(h.signatures)
	h.sendIDs = false
	var forCalls, forTexts []int
	for i := range parts {
		switch kind := parts[i].Kind; {
		case kind == llm.Call && len(forCalls) > 0:
			h.move(forCalls[0], i)
			forCalls = forCalls[1:]
		case kind == llm.Text && len(forTexts) > 0:
			h.move(forTexts[0], i)
			forTexts = forTexts[1:]
		case kind == llm.Reasoning:
			proof, _ := h.doc.Parse(parts[i].Proof) // no proof gives no signature
			if h.signatures[i] = proof.Get("signature").Str(); len(h.signatures[i]) == 0 {
				h.signatures[i] = nil
				continue
			}
			h.sendIDs = h.sendIDs || proof.Get("ids").True()
			switch on := proof.Get("on"); {
			case on.Is(onCall):
				forCalls = append(forCalls, i)
			case on.Is(onText) && i > 0 && parts[i-1].Kind == llm.Text && h.signatures[i-1] == nil:
				h.move(i, i-1)
			case on.Is(onText):
				forTexts = append(forTexts, i)
			}
		}
	}
	for _, i := range forCalls {
		h.signatures[i] = nil
		h.t.Dropped.Add("reasoning")
	}
}

func (h *history) move(from, to int) { h.signatures[to], h.signatures[from] = h.signatures[from], nil }

func (h *history) identify(part *llm.Part) {
	if h.sendIDs && len(part.ID) > 0 {
		h.w.Lit(`"id":`).Str(part.ID)
	}
	h.w.Lit(`"name":`).Str(part.Name)
}

// userParts writes the results, then their media, then the rest. Media beside a result suits every
// model, while only the newest take it inside.
func (h *history) userParts(parts []llm.Part) {
	results := 0
	for ; results < len(parts) && parts[results].Kind == llm.Result; results++ {
		h.result(&parts[results])
	}
	goesOn := results < len(parts) || slices.ContainsFunc(parts, func(p llm.Part) bool { return llm.Has(p.Content, llm.Media) })
	if results > 0 && goesOn && h.t.Quirks.Refused(llm.RefusesTextAfterResult) {
		h.w.Lit(`]},{"role":"user","parts":[`)
	}
	for i := range parts[:results] {
		result := &parts[i]
		if results > 1 && llm.Has(result.Content, llm.Media) {
			h.w.Lit(`{"text":`).Str(rawjson.Str("From result "+strconv.Itoa(i+1)+" ("), result.Name, rawjson.Str("):")).Lit(`}`)
		}
		for j := range result.Content {
			if result.Content[j].Kind == llm.Media {
				writeContentPart(h.w, &result.Content[j], nil)
			}
		}
	}
	for i := results; i < len(parts); i++ {
		writeContentPart(h.w, &parts[i], nil)
	}
}

func (h *history) result(part *llm.Part) {
	h.w.Lit(`{"functionResponse":{`)
	h.identify(part)
	if part.IsError {
		h.w.Lit(`"response":{"error":`)
	} else {
		h.w.Lit(`"response":{"output":`)
	}
	llm.WriteText(h.w, part.Content).Lit(`}}}`)
}

// writeContentPart writes a Text or Media part.
func writeContentPart(w *rawjson.Writer, part *llm.Part, signature rawjson.Str) {
	switch file := part.File; {
	case part.Kind == llm.Text:
		w.Lit(`{"text":`).Str(part.Text)
	case part.Kind != llm.Media:
		return
	case len(file.URL) == 0:
		w.Lit(`{"inlineData":{"mimeType":`).Str(file.MIME).Lit(`"data":`).Str(file.Data).Lit(`}`)
	default:
		w.Lit(`{"fileData":{"mimeType":`).Str(linkedType(file)).Lit(`"fileUri":`).Str(file.URL).Lit(`}`)
	}
	endPart(w, signature)
}

// linkedType returns the MIME type that Vertex requires beside a URL, which is a guess unless the client gave one.
func linkedType(file *llm.File) rawjson.Str {
	switch {
	case len(file.MIME) > 0:
		return file.MIME
	case file.Kind == llm.Video:
		return rawjson.Str("video/mp4")
	case !file.Kind.IsImage():
		return rawjson.Str("application/pdf")
	}
	address, _, _ := strings.Cut(file.URL.String(), "?")
	switch format := strings.TrimPrefix(strings.ToLower(path.Ext(address)), "."); format {
	case "png", "gif", "webp", "heic", "heif":
		return rawjson.Str("image/" + format)
	}
	return rawjson.Str("image/jpeg")
}

func endPart(w *rawjson.Writer, signature rawjson.Str) {
	if signature != nil {
		w.Lit(`"thoughtSignature":`).Str(signature)
	}
	w.Lit(`}`)
}
