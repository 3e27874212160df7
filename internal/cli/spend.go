package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"proxyd/internal/console"
	"proxyd/internal/fleet"
	"proxyd/internal/ledger"
)

type spendFlags struct {
	by          []string
	from, to    string
	days        int
	agent, seat string
	json, csv   bool
}

func newSpendCommand(g *globals) *cobra.Command {
	var f spendFlags
	cmd := &cobra.Command{
		Use:   "spend",
		Short: "Show what was spent, by day, agent and seat",
		Long:  "Show what was spent, by day, agent and seat. Days are UTC. The daemon need not be running.",
		Example: `  proxyd spend --days 1
  proxyd spend --by model
  proxyd spend --by agent --from 2026-03-01 --to 2026-03-31 --csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd, g) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.by, "by", []string{"day", "agent", "seat"}, "columns to group by: day, agent, seat, model")
	flags.IntVar(&f.days, "days", 30, "how many days to cover, ending with --to")
	flags.StringVar(&f.from, "from", "", "first day, as YYYY-MM-DD")
	flags.StringVar(&f.to, "to", "", "last day, as YYYY-MM-DD (default today)")
	flags.StringVar(&f.agent, "agent", "", "only this agent")
	flags.StringVar(&f.seat, "seat", "", "only this seat")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	flags.BoolVar(&f.csv, "csv", false, "print CSV")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	cmd.MarkFlagsMutuallyExclusive("days", "from")
	return cmd
}

func (f spendFlags) run(cmd *cobra.Command, g *globals) error {
	from, to, err := f.period(time.Now())
	if err != nil {
		return err
	}
	for _, column := range f.by {
		if !slices.Contains([]string{"day", "agent", "seat", "model"}, column) {
			return fmt.Errorf("--by takes day, agent, seat and model, not %q", column)
		}
	}
	cfg, err := g.load()
	if err != nil {
		return err
	}
	reader, err := fleet.OpenReader(fleet.OptionsOf(cfg))
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	rows, err := reader.Rows(cmd.Context(), from, to)
	if err != nil {
		return err
	}

	report := f.group(rows)
	report.from, report.to = from.Format(time.DateOnly), to.Format(time.DateOnly)
	if report.caps, err = console.SharedCaps(cmd.Context(), cfg, reader); err != nil {
		return err
	}
	switch out := cmd.OutOrStdout(); {
	case f.json:
		return report.writeJSON(out)
	case f.csv:
		return report.writeCSV(out)
	default:
		report.writeTable(newTerminal(out))
		report.writeCaps(newTerminal(out))
		return nil
	}
}

func (f spendFlags) period(now time.Time) (from, to time.Time, err error) {
	if to, err = time.Parse(time.DateOnly, cmp.Or(f.to, now.UTC().Format(time.DateOnly))); err != nil {
		return from, to, fmt.Errorf("--to %q is not a day like 2026-03-31", f.to)
	}
	if f.days < 1 || f.days > 100_000 {
		return from, to, errors.New("--days must be from 1 to 100000")
	}
	if f.from == "" {
		return to.AddDate(0, 0, 1-f.days), to, nil
	}
	if from, err = time.Parse(time.DateOnly, f.from); err != nil {
		return from, to, fmt.Errorf("--from %q is not a day like 2026-03-01", f.from)
	}
	if from.After(to) {
		return from, to, fmt.Errorf("--from %s is after the last day, %s", f.from, to.Format(time.DateOnly))
	}
	return from, to, nil
}

// spendReport is rows summed over every column but those in by, which the rows leave empty.
type spendReport struct {
	from, to string
	by       []string
	rows     []ledger.Row
	total    ledger.Row
	caps     []console.SharedCap // as they are now, whatever the period
}

func (f spendFlags) group(rows []ledger.Row) spendReport {
	report := spendReport{by: f.by}
	sums := map[ledger.Row]ledger.Tally{}
	for _, row := range rows {
		if f.agent != "" && row.Agent != f.agent || f.seat != "" && row.Seat != f.seat {
			continue
		}
		row.Model = cmp.Or(row.Model, "(not recorded)")
		var key ledger.Row
		for _, column := range f.by {
			*spendColumn(&key, column) = *spendColumn(&row, column)
		}
		sums[key] = sums[key].Plus(row.Tally)
		report.total.Tally = report.total.Plus(row.Tally)
	}
	for row, sum := range sums {
		row.Tally = sum
		report.rows = append(report.rows, row)
	}
	slices.SortFunc(report.rows, func(a, b ledger.Row) int {
		return slices.Compare(report.names(a), report.names(b))
	})
	return report
}

func spendColumn(row *ledger.Row, name string) *string {
	switch name {
	case "day":
		return &row.Day
	case "agent":
		return &row.Agent
	case "model":
		return &row.Model
	default:
		return &row.Seat
	}
}

func (r spendReport) names(row ledger.Row) []string {
	names := make([]string, len(r.by))
	for i, column := range r.by {
		names[i] = *spendColumn(&row, column)
	}
	return names
}
