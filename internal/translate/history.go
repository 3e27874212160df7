package translate

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// historyCopier copies a history into the plain form, one exchange at a time: a run of the assistant's
// messages, then all that answers it.
type historyCopier struct {
	*Job
	out   *llm.Request
	names *namer

	turn     []llm.Part // the message being built
	calls    openCalls  // of the assistant's last turn
	noResult []llm.Part // shared by the calls that have none
}

func (h *historyCopier) copyHistory() {
	history := h.Request.Messages
	if h.Cut != (Cut{}) {
		history = h.Cut.apply(history)
	}
	h.out.Messages = slices.Grow(h.out.Messages, len(history))
	history = h.copySystem(history)
	for len(history) > 0 {
		end := 1
		for end < len(history) && (history[end].Role == llm.Assistant) == (history[0].Role == llm.Assistant) {
			end++
		}
		if history[0].Role == llm.Assistant {
			h.copyAssistant(history[:end])
		} else {
			h.copyAnswers(history[:end])
		}
		history = history[end:]
	}
	h.copyAnswers(nil)
	h.closeEnds()
}

// copySystem takes the system prompt and the system messages that lead the history, and returns the rest.
func (h *historyCopier) copySystem(history []llm.Message) []llm.Message {
	h.makeRoom([]llm.Message{{Parts: h.Request.System}})
	h.addContent(h.Request.System)
	for len(history) > 0 && history[0].Role == llm.System && !llm.Has(history[0].Parts, llm.Media) {
		h.addContent(history[0].Parts)
		history = history[1:]
	}
	if len(h.turn) > 0 && isBillingLine(&h.turn[0]) {
		h.turn = h.turn[1:]
		h.Fit.Dropped.Add(llm.RefusesBillingLine)
	}
	h.out.System = h.out.NewParts(len(h.turn))
	for _, part := range h.turn {
		if part.Kind == llm.Text {
			h.out.System = append(h.out.System, part)
		}
	}
	// No seat takes a file in its system prompt, so one goes at the start of the user's turn.
	h.turn = slices.DeleteFunc(h.turn, func(p llm.Part) bool { return p.Kind == llm.Text })
	h.endTurn(llm.User)
	return history
}

func (h *historyCopier) copyAssistant(run []llm.Message) {
	h.makeRoom(run)
	for _, message := range run {
		for i := 0; i < len(message.Parts); i++ {
			switch part := &message.Parts[i]; part.Kind {
			case llm.Text:
				var text rawjson.Str
				text, i = joinText(message.Parts, i)
				h.addText(withoutBanners(text))
			case llm.Reasoning:
				h.addReasoning(part)
			case llm.Call:
				h.addCall(part)
			default:
				h.addContent(message.Parts[i : i+1])
			}
		}
	}
	if len(h.turn) > 0 && !slices.ContainsFunc(h.turn, func(p llm.Part) bool { return p.Kind != llm.Reasoning }) {
		h.Fit.Dropped.Add("reasoning")
		h.turn = h.turn[:0] // reasoning that led to nothing is refused by its own issuer
	}
	h.endTurn(llm.Assistant)
}

// makeRoom grows the turn once for a run of messages, since a long one would otherwise be copied many times.
func (h *historyCopier) makeRoom(run []llm.Message) {
	parts, calls := len(h.calls.list), 0
	for _, message := range run {
		for i := range message.Parts {
			part := &message.Parts[i]
			if parts += 1 + len(part.Content); part.Kind == llm.Call {
				calls++
			}
		}
	}
	h.turn, h.calls.list = slices.Grow(h.turn, parts), slices.Grow(h.calls.list, calls)
}

// joinText joins the run of Text parts that starts at i, which are one passage, and returns the last one's index.
func joinText(parts []llm.Part, i int) (rawjson.Str, int) {
	text := slices.Clip(withoutBanners(parts[i].Text))
	for ; i+1 < len(parts) && parts[i+1].Kind == llm.Text; i++ {
		text = append(text, parts[i+1].Text...)
	}
	return text, i
}

// addReasoning keeps reasoning for the seat that issued it, and for no other.
func (h *historyCopier) addReasoning(part *llm.Part) {
	quirks := h.Fit.Quirks
	proof, own := llm.Unseal(h.Issuer, part.Signature)
	wantsText := quirks.ReasoningReplay != "" && (own || !llm.IsSealed(part.Signature)) || quirks.UnsignedThinking && own
	if !h.Fit.Withholds(part) && (proof != nil || wantsText && len(part.Text) > 0) {
		h.turn = append(h.turn, llm.Part{Kind: llm.Reasoning, Text: part.Text, Proof: proof})
	} else {
		h.Fit.Dropped.Add("reasoning")
	}
}

func (h *historyCopier) addCall(part *llm.Part) {
	call := llm.Part{Kind: llm.Call, ID: h.names.callID(part.ID), Name: h.names.tool(part.Namespace, part.Name), Args: part.Args}
	if part.Form == llm.Custom && len(part.Args) > 0 {
		var w rawjson.Writer
		call.Args = w.Lit(`{`).Key(customField).Raw(part.Args).Lit(`}`).Buf
	}
	h.turn = append(h.turn, call)
	h.calls.add(part, &call)
}

// copyAnswers takes all the messages between two of the assistant's turns. Results go first, in the order of their calls.
func (h *historyCopier) copyAnswers(run []llm.Message) {
	h.makeRoom(run)
	var strays []*llm.Part
	for _, message := range run {
		for i := range message.Parts {
			if part := &message.Parts[i]; part.Kind == llm.Result && !h.calls.answer(part) {
				strays = append(strays, part)
			}
		}
	}
	for i := range h.calls.list {
		h.addResult(&h.calls.list[i])
	}
	answered := len(h.calls.list) > 0
	h.calls.reset()
	for _, stray := range strays {
		h.Fit.Dropped.Add("unpaired_result(as text)")
		h.addText(slices.Concat(rawjson.Str("[Result of the earlier tool call "), stray.Name, stray.ID, rawjson.Str("]")))
		h.addContent(stray.Content)
	}
	for _, message := range run {
		if message.Role == llm.System {
			h.addSystemMessage(message.Parts)
		} else {
			h.addContent(message.Parts)
		}
	}
	if answered && h.Fit.Quirks.Refused(llm.RefusesUserAfterTool) {
		h.acknowledgeResults()
	}
	h.endTurn(llm.User)
}

// acknowledgeResults puts a turn of the assistant's between the results that open this turn and whatever follows them.
func (h *historyCopier) acknowledgeResults() {
	at := slices.IndexFunc(h.turn, func(p llm.Part) bool { return p.Kind != llm.Result })
	if at <= 0 {
		return
	}
	rest := h.take(at)
	h.endTurn(llm.User)
	h.addText(rawjson.Str(llm.Acknowledgement))
	h.endTurn(llm.Assistant)
	h.turn = append(h.turn, rest...)
	h.Fit.Dropped.Add(llm.AcknowledgementNote)
}

func (h *historyCopier) addResult(call *openCall) {
	result := llm.Part{Kind: llm.Result, ID: call.seatID, Name: call.seatName}
	if call.result == nil {
		h.Fit.Dropped.Add("unanswered_call(given an error)")
		if h.noResult == nil {
			h.noResult = []llm.Part{{Text: rawjson.Str("The call has no result.")}}
		}
		result.IsError, result.Content = true, h.noResult
	} else {
		start := len(h.turn)
		h.addContent(call.result.Content)
		result.IsError, result.Content = call.result.IsError, h.take(start)
	}
	h.turn = append(h.turn, result)
}

// addSystemMessage keeps a system message in its place, as marked user text if the seat allows no other.
func (h *historyCopier) addSystemMessage(parts []llm.Part) {
	if h.Fit.Quirks.SystemAnywhere && !llm.Has(parts, llm.Media) {
		h.endTurn(llm.User)
		h.addContent(parts)
		h.endTurn(llm.System)
		return
	}
	start := len(h.turn)
	h.addContent(parts)
	for i := range h.turn[start:] {
		if part := &h.turn[start+i]; part.Kind == llm.Text {
			part.Text = slices.Concat(rawjson.Str(llm.SystemMark), part.Text)
			h.Fit.Dropped.Add(llm.SystemMarkNote)
		}
	}
}

// take moves the turn's parts from start onwards into the request's own memory.
func (h *historyCopier) take(start int) []llm.Part {
	parts := append(h.out.NewParts(len(h.turn)-start), h.turn[start:]...)
	h.turn = h.turn[:start]
	return parts
}

// endTurn makes a message of the parts so far, or adds them to the last if it has the same role.
func (h *historyCopier) endTurn(role llm.Role) {
	if len(h.turn) == 0 {
		return
	}
	history := h.out.Messages
	if last := len(history) - 1; last >= 0 && history[last].Role == role {
		history[last].Parts = append(history[last].Parts, h.turn...)
		h.turn = h.turn[:0]
		return
	}
	h.out.Messages = append(h.out.Messages, llm.Message{Role: role, Parts: h.take(0)})
}

// closeEnds adds the user's turns that seats require at either end of a history.
func (h *historyCopier) closeEnds() {
	if len(h.out.Messages) == 0 || h.out.Messages[0].Role != llm.User {
		h.out.Messages = slices.Insert(h.out.Messages, 0, llm.Message{Parts: []llm.Part{{Text: rawjson.Str("Begin.")}}})
		h.Fit.Dropped.Add("first_user_turn(added)")
	}
	if h.out.Messages[len(h.out.Messages)-1].Role == llm.Assistant && h.Fit.Quirks.Refused(llm.RefusesPrefill) {
		h.addText(rawjson.Str(llm.Continuation))
		h.endTurn(llm.User)
		h.Fit.Dropped.Add(llm.ContinuationNote)
	}
}
