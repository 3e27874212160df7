package responses

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func (r *reader) Body(root rawjson.Value) error {
	status := root.Get("status")
	switch output := root.Get("output"); {
	case root.Get("error").IsSet(), status.Is("failed"), status.Is("incomplete"):
	case root.Get("background").True() && isRunning(status):
		// All that a background request is owed now is the id to poll.
		r.out.Open(0, llm.Opaque)
		r.out.Stop(llm.StopPaused, nil)
		r.out.End()
		return nil
	case output.Kind() != rawjson.Array, output.Len() == 0 && !status.IsSet():
		readUsage(r.out, root)
		return llm.Empty("the reply has no output")
	}
	return r.conclude(root, "")
}

func isRunning(status rawjson.Value) bool { return status.Is("queued") || status.Is("in_progress") }

// fail reads a stream's failed response. If that names no cause, its frame is kept from the client while the reader waits for one.
func (r *reader) fail(response rawjson.Value) error {
	readUsage(r.out, response)
	failure := llm.ErrorInside(response)
	if response.Get("error").IsSet() {
		return failure
	}
	r.failed, r.out.Undecided = failure, true
	return nil
}

// conclude reads the final response. Status is what any event around it says, which the response's own may make worse.
func (r *reader) conclude(response rawjson.Value, status string) error {
	readUsage(r.out, response)
	own := response.Get("status")
	if status != "incomplete" && len(own.Str()) > 0 {
		status = own.Text()
	}
	stop := llm.StopEnd
	switch {
	case status == "failed" || response.Get("error").IsSet():
		return llm.ErrorInside(response)
	case status == "incomplete":
		// Whatever its reason, the answer must not read as a finished one.
		if stop = r.out.ReadStop(response.Get("incomplete_details").Get("reason"), llm.StopLength); !stop.Interrupts() {
			stop = llm.StopLength
		}
	case isRunning(own) || status == "cancelled" || response.Kind() != rawjson.Object:
		return llm.BadReply("the response is unfinished")
	case status != "completed":
		stop = r.out.ReadStop(own, llm.StopEnd)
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
	r.out.Counted(false) // a count of no output does not hold for an answer that has some
	r.out.End()
	return nil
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
		case len(r.out.TextOf(it.key)) == 0:
			r.out.Abandon(it.key) // nothing says that it takes no arguments
		}
	}
}
