package responses

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func (r *reader) Body(root rawjson.Value) error {
	status := root.Get("status")
	switch output := root.Get("output"); {
	case root.Get("error").IsSet(), status.Is("failed"), status.Is("incomplete"):
	case root.Get("background").True() && (status.Is("queued") || status.Is("in_progress")):
		// All that a background request is owed now is the id to poll.
		r.out.Open(0, llm.Opaque)
		r.out.Stop(llm.StopPaused, nil)
		r.out.End()
		return nil
	case output.Kind() != rawjson.Array, output.Len() == 0 && !status.IsSet():
		return llm.Empty("the reply has no output")
	}
	return r.conclude(root, "completed")
}

// conclude reads the final response. Status is what the event around it says, which the response's own may make worse.
func (r *reader) conclude(response rawjson.Value, status string) error {
	r.readUsage(response.Get("usage"))
	if own := response.Get("status").Text(); status == "completed" && own != "" {
		status = own
	}
	if status == "failed" || response.Get("error").IsSet() {
		return llm.ErrorInside(response)
	}
	stop := stopOf(status, response.Get("incomplete_details").Get("reason"))
	if stop == llm.NotStopped || response.Kind() != rawjson.Object {
		return llm.BadReply("the response is unfinished, for no known reason")
	}
	if response.Get("output").Len() > maxItems {
		return llm.BadReply("too many output items")
	}
	r.readOutput(response.Get("output"), stop)
	switch {
	case stop != llm.StopEnd:
	case r.refused:
		stop = llm.StopRefusal
	case r.truncated:
		stop = llm.StopLength
	}
	r.out.Stop(stop, nil)
	r.out.End()
	return nil
}

func stopOf(status string, reason rawjson.Value) llm.Stop {
	switch {
	case status == "completed":
		return llm.StopEnd
	case status != "incomplete":
	case reason.Is("max_output_tokens"), reason.Is("max_tokens"), reason.Is("max_messages"):
		return llm.StopLength
	case reason.Is("content_filter"):
		return llm.StopRefusal
	}
	return llm.NotStopped
}

// readOutput finishes the items that the stream left open or never sent.
func (r *reader) readOutput(output rawjson.Value, stop llm.Stop) {
	items, i := r.items.ofOutput(output), 0
	for v := range output.Items() {
		// A custom call has no status, so the last item of an unfinished response is whole only if it says so.
		status := v.Get("status")
		doubtful := stop != llm.StopEnd && (i == len(items)-1 || status.IsSet())
		r.finish(items[i], v, status.Is("incomplete") || doubtful && !status.Is("completed"))
		i++
	}
	for _, it := range r.items.all {
		switch {
		case it.kind != llm.Call || it.done:
		case !r.out.IsOpen(it.key) && stop == llm.StopEnd:
			r.out.OpenCall(it.key, it.form, llm.CallHead{}) // it never got a name, which fails the reply
		case len(r.out.Held(it.key)) == 0:
			r.out.Abandon(it.key) // nothing says that it takes no arguments
		}
	}
}

func (r *reader) readUsage(usage rawjson.Value) {
	count := func(v rawjson.Value) int64 { return max(v.Int(), 0) }
	u := &r.out.Usage
	if input := usage.Get("input_tokens"); input.Kind() == rawjson.Number {
		details := usage.Get("input_tokens_details")
		u.CacheRead, u.CacheWrite = count(details.Get("cached_tokens")), count(details.Get("cache_write_tokens"))
		u.Input = max(count(input)-u.CacheRead-u.CacheWrite, 0)
		r.out.HasInput = true
	}
	if output := usage.Get("output_tokens"); output.Kind() == rawjson.Number {
		u.Output = count(output)
		u.Reasoning = min(count(usage.Get("output_tokens_details").Get("reasoning_tokens")), u.Output)
		r.out.HasOutput = true
	}
	u.ReadBill(usage)
}
