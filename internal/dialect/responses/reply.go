package responses

import (
	"strconv"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// WriteReply writes a translated, unstreamed response.
func (Dialect) WriteReply(w *rawjson.Writer, head llm.Head, reply *llm.Reply) {
	status, _ := statusOf(reply.Stop)
	beginResponse(w, head, status)
	var id rawjson.Str
	for i := range reply.Blocks {
		block := &reply.Blocks[i]
		id = appendItemID(id[:0], head, block, i)
		writeItem(w, id, block, "completed")
	}
	endResponse(w, &reply.Ending, nil)
}

func appendItemID(id rawjson.Str, head llm.Head, block *llm.Event, index int) rawjson.Str {
	if block.Aside {
		return append(append(id, bannerIDPrefix...), head.ID...)
	}
	prefix := "fc"
	switch {
	case block.Block == llm.Text:
		prefix = "msg"
	case block.Block == llm.Reasoning:
		prefix = "rs"
	case block.Form == llm.Custom:
		prefix = "ctc"
	case block.Form == llm.Search:
		prefix = "tsc"
	}
	id = append(append(append(id, prefix...), idMark...), head.ID...)
	return strconv.AppendInt(append(id, '_'), int64(index), 10)
}

// statusOf gives a response's status and, if that is incomplete, the reason.
func statusOf(stop llm.Stop) (status, reason string) {
	switch stop {
	case llm.StopLength, llm.StopPaused: // either way, there is more to come
		return "incomplete", "max_output_tokens"
	case llm.StopRefusal:
		return "incomplete", "content_filter"
	}
	return "completed", ""
}

// beginResponse writes a response object as far as its first output item.
func beginResponse(w *rawjson.Writer, head llm.Head, status string) {
	w.Lit(`{"id":`).Str(rawjson.Str("resp_"), rawjson.Str(head.ID)).Lit(`"object":"response","created_at":`).Int(head.Created)
	w.Lit(`"status":`).String(status).Lit(`"model":`).String(head.Model).Lit(`"output":[`)
}

// endResponse writes the rest. Both ending and failure are nil while the response is in progress.
func endResponse(w *rawjson.Writer, ending *llm.Ending, failure *llm.Error) {
	w.Lit(`],"error":`)
	if failure != nil {
		writeErrorObject(w, failure, streamCode(failure))
	} else {
		w.Lit(`null`)
	}
	if ending == nil {
		w.Lit(`"incomplete_details":null,"usage":null}`)
		return
	}
	_, reason := statusOf(ending.Stop)
	writeReason(w.Lit(`"incomplete_details":`), reason)
	u := ending.Usage
	w.Lit(`"usage":{"input_tokens":`).Int(u.Prompt())
	w.Lit(`"input_tokens_details":{"cached_tokens":`).Int(u.CacheRead).Lit(`"cache_write_tokens":`).Int(u.CacheWrite).Lit(`}`)
	w.Lit(`"output_tokens":`).Int(u.Output).Lit(`"output_tokens_details":{"reasoning_tokens":`).Int(u.Reasoning).Lit(`}`)
	w.Lit(`"total_tokens":`).Int(u.Total()).Lit(`}}`)
}

func writeReason(w *rawjson.Writer, reason string) *rawjson.Writer {
	if reason == "" {
		return w.Lit(`null`)
	}
	return w.Lit(`{"reason":`).String(reason).Lit(`}`)
}

// writeItem writes a block as an output item, with all the text that it has so far.
func writeItem(w *rawjson.Writer, id rawjson.Str, block *llm.Event, status string) {
	w.Lit(`{"id":`).Str(id)
	switch block.Block {
	case llm.Text:
		w.Lit(`"type":"message","role":"assistant","status":`).String(status).Lit(`"content":[`)
		if len(block.Text) > 0 {
			writePart(w, block)
		}
		w.Lit(`]`)
	case llm.Reasoning:
		// No status: OpenAI refuses one on reasoning that is sent back.
		w.Lit(`"type":"reasoning","summary":[`)
		if len(block.Text) > 0 {
			writePart(w, block)
		}
		w.Lit(`]`)
		if len(block.Signature) > 0 {
			w.Lit(`"encrypted_content":`).Str(block.Signature)
		}
	default:
		writeCall(w, block)
		w.Lit(`"call_id":`).Str(block.Call.ID).Lit(`"status":`).String(status)
	}
	w.Lit(`}`)
}

func writePart(w *rawjson.Writer, block *llm.Event) {
	if block.Block == llm.Reasoning {
		w.Lit(`{"type":"summary_text","text":`).Str(block.Text).Lit(`}`)
	} else {
		w.Lit(`{"type":"output_text","text":`).Str(block.Text).Lit(`"annotations":[],"logprobs":[]}`)
	}
}

func writeCall(w *rawjson.Writer, block *llm.Event) {
	switch block.Form {
	case llm.Search:
		var quoted, args rawjson.Writer
		llm.WriteArgsObject(&args, quoted.Str(block.Text).Buf)
		w.Lit(`"type":"tool_search_call","execution":"client","arguments":`).Raw(sse.OneLine(args.Buf))
		return
	case llm.Custom:
		w.Lit(`"type":"custom_tool_call","input":`).Str(block.Text)
	default:
		w.Lit(`"type":"function_call","arguments":`).Str(block.Text)
	}
	w.Lit(`"name":`).Str(block.Call.Name)
	if len(block.Call.Namespace) > 0 {
		w.Lit(`"namespace":`).Str(block.Call.Namespace)
	}
}
