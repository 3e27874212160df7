package console

import (
	"net/http"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/config"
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
	partSeat    = "seat"
)

// Problem is one reason for which a daemon is degraded.
type Problem struct {
	Part    string `json:"part"`
	Message string `json:"message"`
}

// checkup is the daemon's condition at one moment. Taking it touches no store.
type checkup struct {
	state    string
	seats    []seat.Health
	problems []Problem
}

func (c *Console) check(cfg *config.Config) checkup {
	up := checkup{state: Healthy, seats: c.daemon.Seats.Health(cfg), problems: []Problem{}}
	note := func(part string, err error) {
		if err != nil {
			up.problems = append(up.problems, Problem{part, err.Error()})
		}
	}
	note(partConfig, c.daemon.ConfigError())
	note(partLedger, c.daemon.Ledger.Err())
	note(partJournal, c.daemon.Journal.Err())
	for _, s := range up.seats {
		if !s.Healthy || s.Failing {
			up.problems = append(up.problems, Problem{partSeat, seatProblem(s)})
		}
	}
	switch {
	case c.daemon.Draining():
		up.state = Down
	case len(up.problems) > 0:
		up.state = Degraded
	}
	return up
}

func seatProblem(s seat.Health) string {
	state := " is cooling"
	if s.CoolingUntil.IsZero() {
		state = " is failing"
	}
	if s.Cause != "" {
		state += " (" + string(s.Cause) + ")"
	}
	return s.Name + state
}

func (up checkup) problem(part string) string {
	for _, p := range up.problems {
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
	Healthy      bool      `json:"healthy"`
	ErrorRatePct float64   `json:"error_rate_pct"`
	CoolingUntil time.Time `json:"cooling_until,omitzero"`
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
	up := c.check(cfg)
	report := healthReport{Status: up.state}
	if access.Admin(cfg, r) == nil {
		report.Problems, report.Node, report.Build = up.problems, c.daemon.Node, &c.daemon.Build
		report.Config = &configHealth{up.problem(partConfig), c.daemon.RestartNeeded()}
		report.Journal = &journalHealth{c.daemon.Journal.Dropped()}
		report.Seats = make(map[string]seatHealth, len(up.seats))
		for _, s := range up.seats {
			report.Seats[s.Name] = seatHealth{s.Healthy, s.ErrorRatePct, s.CoolingUntil}
		}
	}
	status := http.StatusOK
	if up.state == Down {
		status = http.StatusServiceUnavailable
	}
	writeJSON(w, status, report)
}
