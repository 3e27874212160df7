package console

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/journal"
	"proxyd/internal/llm"
	"proxyd/internal/report"
	"proxyd/internal/route"
)

// pageSize is about how many requests one answer lists.
const pageSize = 50

type requestPage struct {
	Requests []summary `json:"requests"`
	Newest   int64     `json:"newest"`
	Older    int64     `json:"older,omitempty"`
}

// summary is a line of the list of requests.
type summary struct {
	ID         string        `json:"id"`
	Time       time.Time     `json:"time"`
	Agent      string        `json:"agent"`
	Requested  string        `json:"requested"`
	Seated     string        `json:"seated"`
	Verdict    string        `json:"verdict"`
	Status     int           `json:"status"`
	Rungs      []rungSummary `json:"rungs"`
	Cost       llm.Micros    `json:"cost_micros"`
	DurationMS float64       `json:"duration_ms"`

	Ended  time.Time  `json:"ended"`
	Task   string     `json:"task,omitempty"`
	Kind   route.Kind `json:"kind,omitempty"`
	Mended []string   `json:"mended,omitempty"`
	Doubts []string   `json:"doubts,omitempty"`
}

type rungSummary struct {
	Seat   string      `json:"seat"`
	Model  string      `json:"model,omitempty"`
	Fate   report.Fate `json:"fate"`
	Reason string      `json:"reason"`
	Cost   llm.Micros  `json:"cost_micros,omitempty"`
}

func summarise(rec *route.Record) summary {
	s := summary{
		ID: rec.ID, Time: rec.Time, Agent: rec.Agent, Requested: rec.Requested, Seated: rec.Seated,
		Verdict: journal.Verdict(rec), Status: rec.Status, Rungs: []rungSummary{}, Cost: rec.Cost, DurationMS: rec.DurationMS,
		Ended: journal.EndOf(rec),
		Task:  rec.Task, Kind: rec.Kind, Mended: rec.Mended, Doubts: rec.Doubts,
	}
	for _, rung := range rec.Rungs {
		s.Rungs = append(s.Rungs, rungSummary{rung.Seat, rung.Model, report.FateOf(rec, rung), rung.Reason, rung.Cost})
	}
	return s
}

func (c *Console) requests(r *http.Request) (*requestPage, error) {
	filter, err := parseFilter(r.URL.Query())
	if err != nil {
		return nil, err
	}
	reader, err := c.daemon.Journal.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	found, err := reader.List(r.Context(), filter, pageSize)
	if err != nil {
		return nil, err
	}
	page := &requestPage{Requests: []summary{}, Newest: found.Newest, Older: found.Older}
	for _, rec := range found.Records {
		page.Requests = append(page.Requests, summarise(rec))
	}
	slices.SortStableFunc(page.Requests, func(a, b summary) int { return b.Ended.Compare(a.Ended) })
	return page, nil
}

func parseFilter(q url.Values) (journal.Filter, error) {
	f := journal.Filter{
		Agent: q.Get("agent"), Session: q.Get("session"), Verdict: q.Get("outcome"),
		Seat: q.Get("seat"), Part: q.Get("part"), Reason: q.Get("reason"),
	}
	if f.Part != "" && !slices.Contains(journal.Parts(), f.Part) {
		return f, llm.Invalid("part must be one of %s", strings.Join(journal.Parts(), ", "))
	}
	if f.Verdict != "" && !slices.Contains(journal.Verdicts(), f.Verdict) {
		return f, llm.Invalid("outcome must be one of %s", strings.Join(journal.Verdicts(), ", "))
	}
	for name, cursor := range map[string]*int64{"after": &f.After, "before": &f.Before} {
		if text := q.Get(name); text != "" {
			var err error
			if *cursor, err = strconv.ParseInt(text, 10, 64); err != nil || *cursor < 0 {
				return f, llm.Invalid("%s must be a cursor from an earlier page", name)
			}
		}
	}
	return f, nil
}

// explained is a record or a plan, with its story.
type explained struct {
	Record  *route.Record   `json:"record"`
	Story   report.Story    `json:"story"`
	Remarks []report.Remark `json:"remarks,omitempty"`
	// Unreached lists, for a plan, the seats of the ladder that it did not come to. A * seat has its model in brackets.
	Unreached []string `json:"unreached,omitempty"`
}

func (c *Console) request(r *http.Request) (*explained, error) {
	reader, err := c.daemon.Journal.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	id := r.PathValue("id")
	rec, err := reader.Find(r.Context(), id)
	if errors.Is(err, journal.ErrNotFound) {
		return nil, refuse(http.StatusNotFound, "%v", reader.Missing(r.Context(), id, c.daemon.Node))
	}
	if err != nil {
		return nil, err
	}
	rec = c.daemon.Proxy.WithSaid(rec)
	return &explained{Record: rec, Story: report.Tell(rec).WithAddresses(c.daemon.Config()), Remarks: report.Remarks(rec)}, nil
}
