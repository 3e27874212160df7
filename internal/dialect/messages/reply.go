package messages

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// WriteReply implements llm.ClientSide.
func (Dialect) WriteReply(w *rawjson.Writer, head llm.Head, reply *llm.Reply) {
	beginMessage(w, head)
	w.Lit(`"content":[`)
	for i := range reply.Blocks {
		writeBlock(w, &reply.Blocks[i])
	}
	writeStopReason(w.Lit(`]`), &reply.Ending)
	writeUsage(w, reply.Usage)
	w.Lit(`}`)
}

func writeBlock(w *rawjson.Writer, block *llm.Event) {
	switch block.Block {
	case llm.Call:
		beginCall(w, block.Call.ID, block.Call.Name).Raw(block.Text.Bytes())
	case llm.Reasoning:
		w.Lit(`{"type":"thinking","thinking":`).Str(block.Text).Lit(`"signature":`).Str(block.Signature)
	default:
		w.Lit(`{"type":"text","text":`).Str(block.Text)
	}
	w.Lit(`}`)
}

func beginMessage(w *rawjson.Writer, head llm.Head) {
	w.Lit(`{"id":`).Str(rawjson.Str("msg_"), rawjson.Str(head.ID)).Lit(`"type":"message","role":"assistant","model":`).String(head.Model)
}

func writeStopReason(w *rawjson.Writer, ending *llm.Ending) {
	reason := "end_turn"
	switch ending.Stop {
	case llm.StopCalls:
		reason = "tool_use"
	case llm.StopLength:
		reason = "max_tokens"
	case llm.StopSequence:
		reason = "stop_sequence"
	case llm.StopRefusal:
		reason = "refusal"
	case llm.StopPaused:
		reason = "pause_turn"
	}
	if w.Lit(`"stop_reason":`).String(reason).Lit(`"stop_sequence":`); len(ending.Sequence) > 0 {
		w.Str(ending.Sequence)
	} else {
		w.Lit(`null`)
	}
}
