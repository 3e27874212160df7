package console

import (
	"net/http"
	"time"

	"proxyd/internal/journal"
	"proxyd/internal/llm"
)

type trafficReport struct {
	StepSecs int64            `json:"step_secs"`
	Periods  []journal.Period `json:"periods"`
	Losses   []journal.Loss   `json:"losses"`
}

func (c *Console) traffic(r *http.Request) (*trafficReport, error) {
	var (
		step    time.Duration
		periods int
	)
	switch r.URL.Query().Get("window") {
	case "15m":
		step, periods = time.Minute, 15
	case "1h", "":
		step, periods = time.Minute, 60
	case "24h":
		step, periods = 30*time.Minute, 48
	case "7d":
		step, periods = 3*time.Hour, 56
	default:
		return nil, llm.Invalid("window must be 15m, 1h, 24h or 7d")
	}
	reader, err := c.daemon.Journal.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()

	from := time.Now().Truncate(step).Add(-step * time.Duration(periods-1))
	report := &trafficReport{StepSecs: int64(step.Seconds())}
	if report.Periods, err = reader.Traffic(r.Context(), from, step, periods); err != nil {
		return nil, err
	}
	report.Losses, err = reader.Losses(r.Context(), from)
	return report, err
}
