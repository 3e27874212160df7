package translate

import (
	"encoding/base64"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func (h *historyCopier) addText(text rawjson.Str) {
	if !text.IsBlank() {
		h.turn = append(h.turn, llm.Part{Text: text})
	}
}

// addContent adds parts as text and files, the two things that any turn can hold. Results are paired elsewhere.
func (h *historyCopier) addContent(parts []llm.Part) {
	for i := range parts {
		switch part := &parts[i]; part.Kind {
		case llm.Text:
			h.addText(part.Text)
		case llm.Media:
			h.addFile(part.File)
		case llm.Reference:
			h.addText(slices.Concat(rawjson.Str("The tool "), h.names.tool(part.Namespace, part.Name), rawjson.Str(" "), part.Text))
		case llm.Record, llm.Call:
			h.Fit.Dropped.Add(part.Name.String() + "(as text)")
			h.addText(recordText(part))
		case llm.Reasoning:
			h.Fit.Dropped.Add("reasoning")
		}
	}
}

func (h *historyCopier) addFile(file *llm.File) {
	if !file.IsText() {
		h.turn = append(h.turn, llm.Part{Kind: llm.Media, File: file})
		return
	}
	text, _ := decodeText(file) // Survey has checked it
	h.addText(file.Name)
	h.addText(rawjson.AppendEscaped(nil, text))
}

func decodeText(file *llm.File) ([]byte, error) {
	return base64.StdEncoding.AppendDecode(nil, file.Data.Bytes())
}

// recordText shows what a vendor's own tool did, less the blobs that only the vendor can read.
func recordText(part *llm.Part) rawjson.Str {
	text := slices.Concat(rawjson.Str("["), part.Name, rawjson.Str("] "))
	var doc rawjson.Doc
	root, err := doc.Parse(part.Src.Raw())
	if err != nil {
		return text
	}
	edit := rawjson.NewSplice(root)
	removeBlobs(&edit, root)
	return rawjson.AppendEscaped(text, edit.AppendTo(nil))
}

func removeBlobs(edit *rawjson.Splice, v rawjson.Value) {
	for item := range v.Items() {
		removeBlobs(edit, item)
	}
	for key, member := range v.Members() {
		if _, blob := key.CutPrefix("encrypted_"); blob || key.Is("cache_control") {
			edit.Remove(member)
		} else {
			removeBlobs(edit, member)
		}
	}
}
