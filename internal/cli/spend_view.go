package cli

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

func spendFigures(t ledger.Tally) []string {
	var cells []string
	for _, n := range []int64{t.Requests, t.Estimated, t.Input, t.CacheRead, t.CacheWrite, t.Output} {
		cells = append(cells, strconv.FormatInt(n, 10))
	}
	return cells
}

// exactUSD has every digit, where Micros.String rounds.
func exactUSD(m llm.Micros) string { return fmt.Sprintf("%d.%06d", m/1e6, m%1e6) }

// spreadsheetName keeps a terminal from acting on a name, and a spreadsheet from reading it as a formula,
// even one that splits cells at semicolons. Callers choose agents' names.
func spreadsheetName(name string) string {
	parts := strings.Split(route.Printable(name), ";")
	for i, part := range parts {
		if start := strings.TrimLeft(part, " \""); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

func (r spendReport) writeTable(t terminal) {
	if len(r.rows) == 0 {
		t.line(phrase{text: fmt.Sprintf("Nothing was recorded from %s to %s (UTC).", r.from, r.to)})
		return
	}
	var rows [][]phrase
	add := func(style ink, names []string, sum ledger.Tally) {
		var cells []phrase
		for _, text := range slices.Concat(names, spendFigures(sum), []string{sum.Cost.String()}) {
			cells = append(cells, phrase{style, text})
		}
		rows = append(rows, cells)
	}
	for _, row := range r.rows {
		add(inkPlain, r.names(row), row.Tally)
	}
	if len(r.rows) > 1 {
		label := make([]string, len(r.by))
		label[0] = "total"
		add(inkBold, label, r.total.Tally)
	}
	header := strings.Fields(strings.ToUpper(strings.Join(r.by, " ")))
	t.table(append(header, "REQUESTS", "ESTIMATED", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "COST"), rows)
}

func (r spendReport) writeCaps(t terminal) {
	if len(r.caps) == 0 {
		return
	}
	var rows [][]phrase
	for _, c := range r.caps {
		rows = append(rows, []phrase{{text: string(c.Kind) + " " + c.Name}, againstCap(c.Day, c.Reserved, c.DailyCap), againstCap(c.Month, c.Reserved, c.MonthlyCap)})
	}
	t.line()
	t.table([]string{"SHARED CAP", "TODAY (UTC)", "MONTH"}, rows)
}

func (r spendReport) writeCSV(out io.Writer) error {
	records := [][]string{slices.Concat(r.by, []string{
		"requests", "estimated_requests", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "spent_usd",
	})}
	for _, row := range r.rows {
		names := r.names(row)
		for i, name := range names {
			names[i] = spreadsheetName(name)
		}
		records = append(records, slices.Concat(names, spendFigures(row.Tally), []string{exactUSD(row.Cost)}))
	}
	return csv.NewWriter(out).WriteAll(records)
}

type spendRowJSON struct {
	Day        string  `json:"day,omitempty"`
	Agent      string  `json:"agent,omitempty"`
	Seat       string  `json:"seat,omitempty"`
	Model      string  `json:"model,omitempty"`
	Requests   int64   `json:"requests"`
	Estimated  int64   `json:"estimated_requests"`
	Input      int64   `json:"input_tokens"`
	CacheRead  int64   `json:"cache_read_tokens"`
	CacheWrite int64   `json:"cache_write_tokens"`
	Output     int64   `json:"output_tokens"`
	Spent      float64 `json:"spent_usd"`
}

type spendCapJSON struct {
	Kind       ledger.Kind `json:"kind"`
	Name       string      `json:"name"`
	Day        float64     `json:"day_usd"`
	Month      float64     `json:"month_usd"`
	Reserved   float64     `json:"reserved_usd"`
	DailyCap   *float64    `json:"daily_cap_usd,omitempty"`
	MonthlyCap *float64    `json:"monthly_cap_usd,omitempty"`
}

func inUSD(limit *llm.Micros) *float64 {
	if limit == nil {
		return nil
	}
	return new(limit.USD())
}

func newSpendRowJSON(r ledger.Row) spendRowJSON {
	return spendRowJSON{r.Day, r.Agent, r.Seat, r.Model, r.Requests, r.Estimated, r.Input, r.CacheRead, r.CacheWrite, r.Output, r.Cost.USD()}
}

func (r spendReport) writeJSON(out io.Writer) error {
	doc := struct {
		From  string         `json:"from"`
		To    string         `json:"to"`
		Rows  []spendRowJSON `json:"rows"`
		Total spendRowJSON   `json:"total"`
		Caps  []spendCapJSON `json:"caps,omitempty"`
	}{From: r.from, To: r.to, Rows: []spendRowJSON{}, Total: newSpendRowJSON(r.total)}
	for _, row := range r.rows {
		doc.Rows = append(doc.Rows, newSpendRowJSON(row))
	}
	for _, s := range r.caps {
		doc.Caps = append(doc.Caps, spendCapJSON{s.Kind, s.Name, s.Day.USD(), s.Month.USD(), s.Reserved.USD(), inUSD(s.DailyCap), inUSD(s.MonthlyCap)})
	}
	return newTerminal(out).json(doc)
}
