package gemini

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// WriteReply writes a translated, unstreamed reply. A seal rides on the next call or text. Those
// left at the end ride on the last part, since Go's chat helper forgets a turn with an empty one.
func (Dialect) WriteReply(w *rawjson.Writer, head llm.Head, reply *llm.Reply) {
	beginResponse(w)
	var waiting, carried seals
	parts := 0
	for i := range reply.Blocks {
		block := &reply.Blocks[i]
		if block.Block == llm.Call || len(block.Text) > 0 {
			if parts++; parts > 1 {
				carried.write(w)
				w.Lit(`}`)
			}
			writeBlock(w.Lit(`{`), block)
			if carried = nil; block.Block != llm.Reasoning {
				carried, waiting = waiting, nil
			}
		}
		waiting.add(block.Signature)
	}
	if parts == 0 {
		w.Lit(`{"text":""`)
	}
	carried.add(waiting)
	carried.write(w)
	endResponse(w.Lit(`}`), &head, &reply.Ending)
}

// writeBlock writes the members of a block's part, but for its signature.
func writeBlock(w *rawjson.Writer, block *llm.Event) {
	switch block.Block {
	case llm.Call:
		writeCall(w, block.Call, block.Text.Bytes())
	case llm.Reasoning:
		w.Lit(`"text":`).Str(block.Text).Lit(`"thought":true`)
	default:
		w.Lit(`"text":`).Str(block.Text)
	}
}

func writeCall(w *rawjson.Writer, call *llm.CallHead, args []byte) {
	if w.Lit(`"functionCall":{`); len(call.ID) > 0 {
		w.Lit(`"id":`).Str(call.ID)
	}
	llm.WriteArgsObject(w.Lit(`"name":`).Str(call.Name).Lit(`"args":`), sse.OneLine(bytes.TrimSpace(args))).Lit(`}`)
	if len(call.Native) > 0 {
		w.Raw(sse.OneLine(call.Native))
	}
}

// beginResponse opens a reply or a chunk of one, up to its parts.
func beginResponse(w *rawjson.Writer) *rawjson.Writer {
	return w.Lit(`{"candidates":[{"content":{"role":"model","parts":[`)
}

// endResponse closes it. Only the last chunk has an ending.
func endResponse(w *rawjson.Writer, head *llm.Head, ending *llm.Ending) {
	w.Lit(`]}`)
	if ending != nil {
		w.Lit(`"finishReason":`).String(finishReason(ending.Stop))
	}
	w.Lit(`"index":0}]`)
	if ending != nil {
		writeUsage(w, &ending.Usage)
	}
	w.Lit(`"modelVersion":`).String(head.Model).Lit(`"responseId":`).String(head.ID).Lit(`}`)
}

func finishReason(stop llm.Stop) string {
	switch stop {
	case llm.StopLength:
		return "MAX_TOKENS"
	case llm.StopRefusal:
		return "SAFETY"
	case llm.StopPaused:
		return "OTHER"
	}
	return "STOP"
}

func writeUsage(w *rawjson.Writer, u *llm.Usage) {
	thoughts := min(u.Reasoning, u.Output)
	w.Lit(`"usageMetadata":{"promptTokenCount":`).Int(u.Prompt()).Lit(`"candidatesTokenCount":`).Int(u.Output - thoughts)
	w.Lit(`"totalTokenCount":`).Int(u.Total())
	if u.CacheRead > 0 {
		w.Lit(`"cachedContentTokenCount":`).Int(u.CacheRead)
	}
	if thoughts > 0 {
		w.Lit(`"thoughtsTokenCount":`).Int(thoughts)
	}
	w.Lit(`}`)
}
