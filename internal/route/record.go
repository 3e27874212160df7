// Package route decides which seats may answer a request, and records what became of it.
// It does no I/O and reads no clock.
package route

import (
	"time"

	"proxyd/internal/llm"
)

// None stands for the seat when no seat answered.
const None = "none"

// Record is the story of one request. Headers, the banner, error text, the log, metrics, `why` and the
// console all render it. It holds no prompt, no key and none of a seat's words. The names that
// callers chose (Agent, Requested, tools, Dropped, a Detail that lists them) are bounded but not escaped.
//
// Its JSON is a public format, and is what the journal stores: add fields, and never change one.
type Record struct {
	ID      string    `json:"id,omitempty"` // NODE-SERIAL; empty in a plan
	Time    time.Time `json:"time,omitzero"`
	Agent   string    `json:"agent,omitempty"`
	Dialect string    `json:"dialect,omitempty"` // the client's
	Stream  bool      `json:"stream,omitempty"`

	// Session is the client's name for the conversation, and Task stands for one prompt in it with all that follows from that.
	Session string `json:"session,omitempty"`
	Task    string `json:"task,omitempty"`
	Kind    Kind   `json:"kind,omitempty"`
	TraceID string `json:"trace_id,omitempty"`
	// Traceparent is the caller's header, for its spans.
	Traceparent string `json:"-"`

	Requested string `json:"requested"`
	Rule      string `json:"rule,omitempty"`     // the one that replaced the requested name
	Resolved  string `json:"resolved,omitempty"` // the seat or pool that Requested names
	Seated    string `json:"seated"`
	Diverted  bool   `json:"diverted,omitempty"`
	Rungs     []Rung `json:"rungs"`

	// Tools lists the declared tools in order. Past MaxListedTools, foreign ones are listed before safe ones.
	Tools     []ToolClass `json:"tools"`
	ToolCount int         `json:"tool_count,omitempty"`
	// HostTools is set when the request had tools and the seat that answered runs them itself.
	HostTools bool `json:"host_tools,omitempty"`

	Dropped []string `json:"dropped,omitempty"`
	Trim    *Trim    `json:"trim,omitempty"`
	// SecretsHidden counts the secrets that reached the seat as placeholders.
	SecretsHidden int `json:"secrets_hidden,omitempty"`

	// Mended and Doubts are of the seated answer, and ServedModel is the model that its seat named.
	Mended      []string `json:"mended,omitempty"`
	Doubts      []string `json:"doubts,omitempty"`
	ServedModel string   `json:"served_model,omitempty"`

	Outcome Outcome `json:"outcome,omitempty"`
	Status  int     `json:"status,omitempty"`  // as the client got it; 499 if it left
	Problem string  `json:"problem,omitempty"` // why a request was Refused, in proxyd's words

	Usage          llm.Usage  `json:"usage,omitzero"` // of all attempts
	Cost           llm.Micros `json:"cost_micros,omitempty"`
	FirstContentMS float64    `json:"first_content_ms,omitempty"`
	DurationMS     float64    `json:"duration_ms,omitempty"`
}

// Begin notes what the plan knows before any rung.
func (r *Record) Begin(p *Plan) {
	r.Resolved, r.Rule, r.Tools, r.ToolCount = p.ladder.Name, p.rule, p.tools, len(p.Request.Tools)
	r.Session, r.Task, r.Kind = Clip(p.Session, maxName), p.Task.ID, p.Kind
}

// MaxListedTools bounds Record.Tools.
const MaxListedTools = 128

// Outcome is how a request ended.
type Outcome string

// The outcomes.
const (
	Answered  Outcome = "answered"  // whole, by the resolved seat or, if Diverted, another
	Failed    Outcome = "failed"    // no seat answered
	Cut       Outcome = "cut"       // the seat failed after commit; its rung has the reason
	Cancelled Outcome = "cancelled" // the client left
	Refused   Outcome = "refused"   // turned away before the ladder: bad input, no access, a rate limit
)

// Rung is what happened at one seat.
type Rung struct {
	Seat string `json:"seat"`
	// Reason is why the seat lost: a gate's code or a failure's. It is empty for the seat that answered,
	// and for one that was being dialled when the client left.
	Reason string `json:"reason"`
	Detail string `json:"detail"`

	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"` // the upstream id
	Key      int    `json:"key,omitempty"`   // which of the seat's keys, from 1, if it has several

	Dialled bool      `json:"dialled,omitempty"`
	Trimmed bool      `json:"trimmed,omitempty"` // a second visit, with a shortened history
	Status  int       `json:"status,omitempty"`  // the seat's HTTP status
	Cause   llm.Cause `json:"cause,omitempty"`
	// Until is when the seat may serve again, if known: the end of a cooldown or a Retry-After, or a budget's reset.
	Until time.Time `json:"until,omitzero"`

	// Resends lists the refusals that were answered by asking the seat again.
	Resends []Resend `json:"resends,omitempty"`
	// Said is the seat's own error. It may quote a prompt, so it is set only on a copy that is being shown to an admin.
	Said string `json:"said,omitempty"`
	// Limited is set if the seat lost to a subscription's usage limit, now or while it cools from one. UsageLimit is its 429.
	Limited    bool            `json:"usage_limit,omitempty"`
	UsageLimit *llm.UsageLimit `json:"-"`

	StartMS    float64    `json:"start_ms,omitempty"` // after the request's Time
	DurationMS float64    `json:"duration_ms,omitempty"`
	Usage      llm.Usage  `json:"usage,omitzero"`
	Cost       llm.Micros `json:"cost_micros,omitempty"`

	// These are for Next: the place in the plan, when the rung ended, and whether no other seat was left.
	At        time.Time `json:"-"`
	Passable  bool      `json:"-"` // as in llm.Failure
	Candidate int       `json:"-"`
	Last      bool      `json:"-"`
}

// Resend is one more request to a seat that has refused something optional.
type Resend struct {
	Status  int    `json:"status"`           // of the refusal
	Without string `json:"without"`          // what was then left out or lowered
	Config  string `json:"config,omitempty"` // the line of the seat's config that would spare the refusal
}

// The reasons for which a gate skips a seat undialled. Those of failed attempts are in package llm.
const (
	ForeignTools = "foreign_tools"
	ToolOwner    = "tool_owner"
	CannotCarry  = "cannot_carry"
	Context      = "context"
	Private      = "private"
	NotAllowed   = "not_allowed"
	Budget       = "budget"
	Cooling      = "cooling"
	Busy         = "busy"
	NoKey        = "no_key"
	Quota        = "quota"
	Sticky       = "sticky"
)

// TaskCap is the Cause of a Budget skip that task_cap_usd made.
const TaskCap llm.Cause = "task_cap"

// ToolClass is the host-tools gate's verdict on one tool.
type ToolClass struct {
	Name  string `json:"name"`
	Class string `json:"class"` // Safe or Foreign
	Rule  string `json:"rule"`
}

// The classes of tool.
const (
	Safe    = "safe"
	Foreign = "foreign"
)

// Trim says how a history was shortened to fit, in estimated tokens.
type Trim struct {
	Before   int64 `json:"before"`
	After    int64 `json:"after"`
	Cap      int64 `json:"cap"`
	Messages int   `json:"messages"` // how many were cut
}
