package route

import (
	"strconv"
	"time"

	"proxyd/internal/llm"
)

// Explain says in one sentence why the rung lost. It is empty for one that did not.
// It may hold a caller's text, unescaped.
func (r Rung) Explain() string {
	switch r.Reason {
	case "":
		return ""
	case ForeignTools:
		return "It runs tools itself, so it would only pretend to run the caller's own: " + r.Detail + "."
	case ToolOwner:
		return "It runs tools itself, and the caller said that it runs its own."
	case CannotCarry:
		return "It cannot be given this part of the request: " + r.Detail + "."
	case Context:
		return "Its context window is too small" + r.aside() + "."
	case Private:
		return "The request is private and this seat is not."
	case NotAllowed:
		return "It is not among this agent's models."
	case Budget:
		return "It has a price, and " + r.Detail + "."
	case Cooling:
		return "It was cooling until " + clock(r.Until) + " because " + causeWords(r.Cause) + "."
	case Busy:
		return "It already had as many requests as its max_concurrency allows."
	case NoKey:
		return "It has no key" + r.aside() + "."
	case llm.ReasonConnect:
		return "The connection to it failed" + r.aside() + "."
	case llm.ReasonTimeout:
		return "It took too long" + r.aside() + "."
	case llm.ReasonEmpty:
		return "It answered 200 with nothing in it."
	case llm.ReasonBadReply:
		return "Its reply could not be trusted" + r.aside() + "."
	case llm.ReasonNoToolCall:
		return "It was told to call a tool and answered only in prose."
	case llm.ReasonStreamError:
		return "Its reply broke off" + r.aside() + ", and " + causeWords(r.Cause) + "."
	}
	return "It answered " + strconv.Itoa(r.Status) + ": " + causeWords(r.Cause) + "."
}

func (r Rung) aside() string {
	if r.Detail == "" {
		return ""
	}
	return " (" + r.Detail + ")"
}

func clock(t time.Time) string { return t.UTC().Format("15:04:05 UTC") }

func causeWords(cause llm.Cause) string {
	switch cause {
	case llm.RateLimited:
		return "it was rate-limited"
	case llm.NoCredit:
		return "its account was out of credit"
	case llm.BadKey:
		return "the credential was refused"
	case llm.NoModel:
		return "the server has no such model or route"
	case llm.TooLong:
		return "the prompt was too long for it"
	case llm.BadSignature:
		return "it refused the reasoning in the history"
	case llm.Unsupported:
		return "it does not support something in the request"
	case llm.BadRequest:
		return "it found the request invalid"
	case llm.Moderated:
		return "it refused the request's content"
	case llm.Fumbled:
		return "the model botched its answer"
	}
	return "it was failing or overloaded"
}

// Remedy says what to change so that the rung would not lose again, or "" if nothing would help.
func (r Rung) Remedy() string {
	switch r.Reason {
	case "":
		return ""
	case ForeignTools, ToolOwner:
		return "Give such requests a seat that returns real tool calls: name one, or add one to the fallbacks. If this seat does return them, set host_tools: false on it."
	case CannotCarry:
		return "Add a seat that can take it to the fallbacks, such as one of the client's own dialect."
	case Context:
		return "Shorten the conversation, add a larger seat to the fallbacks, or set trim_history: true."
	case Private:
		return "Add a private seat to the ladder, or set private: true on this one if it is on your own machines."
	case NotAllowed:
		return "Add the seat to this agent's models."
	case Budget:
		if r.Until.IsZero() {
			return "Bring the spend store back; /health says what is wrong with it."
		}
		return "The budget resets at " + r.Until.UTC().Format("2006-01-02 15:04 UTC") + "; until then, raise the agent's cap or add a free seat to the fallbacks."
	case Busy:
		return "Raise the seat's max_concurrency, or put it in a pool with another."
	case NoKey:
		return "Give the seat a key with api_key, api_key_env, api_key_file or api_key_cmd."
	case llm.ReasonConnect:
		return "Check that the server is running at the seat's api_base."
	case llm.ReasonTimeout:
		return "If the seat is only slow, raise its ttfb_timeout_secs or read_timeout_secs."
	case llm.ReasonNoToolCall:
		return "Run `proxyd probe`; if the seat runs tools itself, set host_tools: true on it."
	case llm.ReasonEmpty, llm.ReasonBadReply:
		return "Run `proxyd probe`, and check the seat's dialect and api_base."
	}
	return causeRemedy(r.Cause)
}

func causeRemedy(cause llm.Cause) string {
	switch cause {
	case llm.RateLimited:
		return "Wait for the limit to pass, or put the seat in a pool with another account."
	case llm.NoCredit:
		return "Add credit to the seat's account."
	case llm.BadKey:
		return "Check the credential; `proxyd check` says whose each seat uses."
	case llm.NoModel:
		return "Check the seat's api_model, api_base and dialect."
	case llm.TooLong:
		return "Set the seat's context_window, so that it is skipped without being dialled."
	case llm.Unsupported:
		return "Tell proxyd what the seat refuses, in its quirks."
	case llm.Unavailable:
		return "Look at the seat's own log or its provider's status; proxyd keeps trying it."
	}
	return ""
}
