package console

import (
	"net/http"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/seat"
)

// The states of a daemon.
const (
	Healthy  = "healthy"
	Degraded = "degraded"
	Down     = "down"    // shutting down
	Stopped  = "stopped" // not running: only StoredStatus says so
)

// The parts of a daemon that can degrade it.
const (
	partConfig  = "config"
	partLedger  = "ledger"
	partJournal = "journal"
	partKeys    = "keys"
	partMemory  = "memory"
	partSeat    = "seat"
)

// TimeLayout is for a time in a sentence.
const TimeLayout = time.DateTime + " UTC"

// Problem is one reason for which a daemon is degraded.
type Problem struct {
	Part    string `json:"part"`
	Message string `json:"message"`
}

// condition is how the daemon stands at one moment. Taking it touches no store.
type condition struct {
	state    string
	seats    []seat.Health
	problems []Problem
}

func (c *Console) condition(cfg *config.Config) condition {
	cond := condition{state: Healthy, seats: c.daemon.Seats.Health(cfg), problems: []Problem{}}
	note := func(part string, err error) {
		if err != nil {
			cond.problems = append(cond.problems, Problem{part, err.Error()})
		}
	}
	note(partConfig, c.daemon.ConfigError())
	note(partLedger, c.daemon.Ledger.Err())
	note(partJournal, c.daemon.Journal.Err())
	note(partKeys, c.daemon.KeysError())
	note(partMemory, c.daemon.Proxy.Overloaded())
	for _, s := range cond.seats {
		if !s.Healthy || s.Failing {
			cond.problems = append(cond.problems, Problem{partSeat, seatProblem(s)})
		}
	}
	switch {
	case c.daemon.Draining():
		cond.state = Down
	case len(cond.problems) > 0:
		cond.state = Degraded
	}
	return cond
}

func seatProblem(s seat.Health) string {
	state := " is cooling"
	if s.CoolingUntil.IsZero() {
		state = " is failing"
	}
	if s.Cause != "" {
		state += " (" + string(s.Cause) + ")"
	}
	if !s.CoolingUntil.IsZero() {
		state += " until " + s.CoolingUntil.UTC().Format(TimeLayout)
	}
	if s.Failure != "" {
		state += ", after " + s.Failure
	}
	return s.Name + state
}

// problemOf is the first message about a part, or "".
func problemOf(problems []Problem, part string) string {
	for _, p := range problems {
		if p.Part == part {
			return p.Message
		}
	}
	return ""
}

type healthReport struct {
	Status   string                `json:"status"`
	Problems []Problem             `json:"problems,omitempty"`
	Seats    map[string]seatHealth `json:"seats,omitzero"`
	Node     string                `json:"node,omitempty"`
	Build    *Build                `json:"build,omitempty"`
	Config   *configHealth         `json:"config,omitempty"`
	Journal  *journalHealth        `json:"journal,omitempty"`
}

type seatHealth struct {
	Healthy      bool            `json:"healthy"`
	ErrorRatePct float64         `json:"error_rate_pct"`
	CoolingUntil time.Time       `json:"cooling_until,omitzero"`
	Failing      bool            `json:"failing,omitempty"`
	Cause        llm.Cause       `json:"cause,omitempty"`
	Cooldowns    []seat.Cooldown `json:"cooldowns,omitempty"`
}

type configHealth struct {
	Error         string   `json:"error,omitempty"`
	RestartNeeded []string `json:"restart_needed,omitempty"`
}

type journalHealth struct {
	Dropped int64 `json:"dropped"`
}

func (c *Console) health(w http.ResponseWriter, r *http.Request) {
	cfg := c.daemon.Config()
	cond := c.condition(cfg)
	report := healthReport{Status: cond.state}
	if access.Admin(cfg, r) == nil {
		report.Problems, report.Node, report.Build = cond.problems, c.daemon.Node, &c.daemon.Build
		report.Config = &configHealth{problemOf(cond.problems, partConfig), c.daemon.RestartNeeded()}
		report.Journal = &journalHealth{c.daemon.Journal.Dropped()}
		report.Seats = make(map[string]seatHealth, len(cond.seats))
		for _, s := range cond.seats {
			report.Seats[s.Name] = seatHealth{s.Healthy, s.ErrorRatePct, s.CoolingUntil, s.Failing, s.Cause, s.Cooldowns}
		}
	}
	status := http.StatusOK
	if cond.state == Down {
		status = http.StatusServiceUnavailable
	}
	writeJSON(w, status, report)
}
