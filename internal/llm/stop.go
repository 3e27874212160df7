package llm

import (
	"cmp"
	"net/http"
	"strings"

	"proxyd/internal/rawjson"
)

// StopNamed reads a stop reason, or returns NotStopped for one that is not known. It takes any dialect's
// usual words in any letter case, since gateways pass on whatever the model's own vendor said.
func StopNamed(reason rawjson.Value) Stop {
	switch strings.ToLower(reason.Text()) {
	case "stop", "end_turn", "eos", "eos_token", "complete", "completed":
		return StopEnd
	case "tool_calls", "tool_call", "tool_use", "function_call":
		return StopCalls
	case "length", "max_tokens", "max_output_tokens", "max_messages", "model_length", "model_context_window_exceeded", "continuation":
		return StopLength
	case "stop_sequence":
		return StopSequence
	case "refusal", "content_filter", "content_filtered", "sensitive", "guardrail_intervened", "safety", "recitation", "language", "blocklist",
		"prohibited_content", "spii", "model_armor", "escalation", "image_safety", "image_prohibited_content", "image_recitation":
		return StopRefusal
	case "pause_turn", "compaction", "server_timeout":
		return StopPaused
	}
	if isRepetition(reason) {
		return StopLength
	}
	return NotStopped
}

func isRepetition(reason rawjson.Value) bool {
	return strings.Contains(strings.ToLower(reason.Text()), "repetition")
}

// StopFailure returns the failure that a stop reason reports, or nil.
func StopFailure(reason rawjson.Value) error {
	switch string(reason.Word()) {
	case "error", "abort", "network_error":
		return StreamError("the seat finished with an error")
	case "insufficient_system_resource":
		f := StreamError("the seat ran out of capacity")
		f.Status = http.StatusServiceUnavailable
		return f
	}
	return nil
}

// ReadStop is StopNamed for the reason that ends the reply. It also sets the Ending's Repeated and Unknown.
// For a reason that is missing or not known it returns the fallback, so that the answer still arrives.
// A reason that reports a failure fails the reply.
func (s *Sequencer) ReadStop(reason rawjson.Value, fallback Stop) Stop {
	stop := StopNamed(reason)
	if s.ending.Repeated = isRepetition(reason); stop == NotStopped {
		s.err = cmp.Or(s.err, StopFailure(reason))
		s.DoubtStop()
		return fallback
	}
	return stop
}

// DoubtStop notes that the seat gave no stop reason that is known.
func (s *Sequencer) DoubtStop() { s.ending.Unknown = true }

// EndWhole is End for a reply that is known to have come to its end, with or without a stop reason.
// One that has neither a reason nor content has failed.
func (s *Sequencer) EndWhole() {
	if !s.Stopped() {
		s.DoubtStop()
		if s.Stop(StopEnd, nil); !s.opened && s.err == nil {
			s.err = Empty("the reply holds no answer")
		}
	}
	s.End()
}
