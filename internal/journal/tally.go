package journal

import (
	"context"
	"database/sql"
	"time"

	"proxyd/internal/route"
)

// Diverted is the verdict on a request that was answered, but not by the seat that it named.
const Diverted = "diverted"

// Verdict is a request's outcome in one word, which tells a diverted answer from a direct one.
func Verdict(rec *route.Record) string {
	if rec.Diverted && rec.Outcome == route.Answered {
		return Diverted
	}
	return string(rec.Outcome)
}

// Verdicts lists what Verdict can return.
func Verdicts() []string {
	return []string{string(route.Answered), Diverted, string(route.Failed), string(route.Cut), string(route.Cancelled), string(route.Refused)}
}

// tallies count verdicts and lost rungs by the minute, so that charts need not read records, and outlast them.
type tallies map[tallyKey]int64

type tallyKey struct {
	minute     int64
	seat, code string
}

func (t tallies) add(rec *route.Record) {
	minute := rec.Time.Unix() / 60 * 60
	t[tallyKey{minute, "", Verdict(rec)}]++
	t.addAnswers(minute, rec)
	for i := range rec.Rungs {
		if rung := &rec.Rungs[i]; rung.Reason != "" {
			t[tallyKey{minute, rung.Seat, rung.Reason}]++
		}
	}
}

func (t tallies) save(tx *sql.Tx) error {
	const upsert = "INSERT INTO tallies VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count"
	for key, count := range t {
		if _, err := tx.Exec(upsert, key.minute, key.seat, key.code, count); err != nil {
			return err
		}
	}
	return nil
}

// Loss counts the times that a seat lost for one reason.
type Loss struct {
	Seat   string `json:"seat"`
	Reason string `json:"reason"`
	Count  int64  `json:"count"`
}

// Losses counts the rungs lost since a time, commonest first.
func (r *Reader) Losses(ctx context.Context, since time.Time) ([]Loss, error) {
	const query = `SELECT seat, code, sum(count) FROM tallies WHERE minute >= ? AND seat != '' AND code NOT LIKE '` + answerMark + `%'
		GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2`
	losses := []Loss{}
	err := r.each(ctx, query, []any{since.Unix()}, func(rows *sql.Rows) (bool, error) {
		var l Loss
		err := rows.Scan(&l.Seat, &l.Reason, &l.Count)
		losses = append(losses, l)
		return true, err
	})
	return losses, err
}

// Period counts the requests that began in one stretch of time.
type Period struct {
	Start    time.Time        `json:"start"`
	Verdicts map[string]int64 `json:"verdicts"`
	// Reasons counts their lost rungs.
	Reasons map[string]int64 `json:"reasons"`
}

// Traffic counts requests in n periods, of which the first starts at from. Both from and step are whole minutes.
func (r *Reader) Traffic(ctx context.Context, from time.Time, step time.Duration, n int) ([]Period, error) {
	periods := make([]Period, n)
	for i := range periods {
		periods[i] = Period{Start: from.Add(time.Duration(i) * step), Verdicts: map[string]int64{}, Reasons: map[string]int64{}}
	}
	const query = `SELECT (minute - ?1) / ?2, seat != '', code, sum(count) FROM tallies
		WHERE minute >= ?1 AND minute < ?1 + ?2 * ?3 AND code NOT LIKE '` + answerMark + `%' GROUP BY 1, 2, 3`
	err := r.each(ctx, query, []any{from.Unix(), int64(step.Seconds()), n}, func(rows *sql.Rows) (bool, error) {
		var (
			period, count int64
			isLoss        bool
			code          string
		)
		if err := rows.Scan(&period, &isLoss, &code, &count); err != nil {
			return false, err
		}
		if isLoss {
			periods[period].Reasons[code] = count
		} else {
			periods[period].Verdicts[code] = count
		}
		return true, nil
	})
	return periods, err
}
