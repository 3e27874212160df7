package standin

import (
	"fmt"
	"hash/crc32"
)

// reasoningID ties an item's id to its content, so that an altered id can be refused.
func reasoningID(encrypted string) string {
	return fmt.Sprintf("rs_%08x", crc32.ChecksumIEEE([]byte(encrypted)))
}

func responsesOpening(r *Request) *responsesResponse {
	return &responsesResponse{
		ID: answerID("resp_", r), Object: "response", CreatedAt: created, Model: r.Model,
		Status: "in_progress", Output: []responsesItem{},
	}
}

func responsesFinished(a Answer, r *Request) *responsesResponse {
	out := responsesOpening(r)
	for i, b := range a.Blocks {
		item := responsesItemOf(b)
		prefix := map[string]string{"message": "msg_", "reasoning": "rs_", "function_call": "fc_", "custom_tool_call": "ctc_"}[item.Type]
		item.ID = fmt.Sprintf("%s_%d", answerID(prefix, r), i)
		if item.Encrypted != "" {
			item.ID = reasoningID(item.Encrypted)
		} else if b.Kind != KindReasoning {
			item.Status = "completed"
		}
		out.Output = append(out.Output, item)
	}
	out.Status = "completed"
	if a.Stop != StopEnd && a.Stop != StopCalls {
		out.Status, out.Incomplete.Reason = "incomplete", responsesStops().write(a.Stop)
	}
	if u := chatUsageOf(a); u != nil {
		out.Usage = new(responsesUsage{u.Prompt, u.Completion, u.Total, u.PromptDetails, u.CompletionDetails})
	}
	return out
}

func (responsesCodec) whole(a Answer, r *Request) any { return responsesFinished(a, r) }

func (responsesCodec) stream(a Answer, r *Request) events {
	opening, finished := responsesOpening(r), responsesFinished(a, r)
	all := []responsesEvent{{Type: "created", Response: opening}, {Type: "in_progress", Response: opening}}
	for i, item := range finished.Output {
		b := a.Blocks[i]
		empty := responsesItemOf(Block{Kind: b.Kind, ID: b.ID, Name: b.Name, Namespace: b.Namespace, Custom: b.Custom})
		empty.ID = item.ID
		if item.Status != "" {
			empty.Status = "in_progress"
		}
		if b.Kind == KindText {
			empty.Content.Value = []responsesPart{}
		}
		all = append(all, responsesEvent{Type: "output_item.added", OutputIndex: &i, Item: &empty})
		for _, e := range responsesDeltas(b, item) {
			e.OutputIndex, e.ItemID = &i, item.ID
			all = append(all, e)
		}
		all = append(all, responsesEvent{Type: "output_item.done", OutputIndex: &i, Item: &item})
	}
	var written [][]byte
	for i, e := range append(all, responsesEvent{Type: finished.Status, Response: finished}) {
		e.Type, e.Sequence = "response."+e.Type, &i
		written = append(written, event(e.Type, e))
	}
	return events{written[:len(all)], written[len(all):]}
}

// responsesDeltas returns the events between an item's added and its done.
func responsesDeltas(b Block, item responsesItem) []responsesEvent {
	switch {
	case b.Kind == KindCall:
		name, args := "function_call_arguments", halves(b.Args)
		if b.Custom {
			name = "custom_tool_call_input"
		}
		return []responsesEvent{
			{Type: name + ".delta", Delta: args[0]},
			{Type: name + ".delta", Delta: args[1]},
			{Type: name + ".done", Arguments: item.Arguments.Text, Input: item.Input},
		}
	case b.Kind != KindReasoning:
		return responsesPartEvents(responsesEvent{ContentIndex: new(0)}, "content_part", "output_text", item.Content.Value[0])
	case b.Text != "":
		return responsesPartEvents(responsesEvent{SummaryIndex: new(0)}, "reasoning_summary_part", "reasoning_summary_text", item.Summary[0])
	}
	return nil
}

func responsesPartEvents(place responsesEvent, partName, textName string, part responsesPart) []responsesEvent {
	empty := part
	empty.Text = new("")
	all := []responsesEvent{{Type: partName + ".added", Part: &empty}}
	for _, word := range deltas(*part.Text) {
		all = append(all, responsesEvent{Type: textName + ".delta", Delta: word})
	}
	all = append(all, responsesEvent{Type: textName + ".done", Text: part.Text}, responsesEvent{Type: partName + ".done", Part: &part})
	for i := range all {
		all[i].ContentIndex, all[i].SummaryIndex = place.ContentIndex, place.SummaryIndex
	}
	return all
}

func (responsesCodec) errorBody(f refusal) any { return openAIErrorBody(f) }

func (responsesCodec) errorEvent(f refusal) []byte {
	failed := responsesOpening(&Request{})
	failed.Status, failed.Error = "failed", new(openAIErrorOf(f))
	return event("response.failed", responsesEvent{Type: "response.failed", Response: failed})
}
