package journal

import (
	"context"
	"database/sql"
	"iter"
	"strings"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// What is counted of a seat's answers. One answer may be both mended and doubted.
const (
	Judged  = "judged" // any that was whole or flawed
	Mended  = "mended"
	Doubted = "doubted"
	Flawed  = "flawed" // it lost its rung
)

// answerMark starts the code of a tally that counts a seat's answers and not its losses.
const answerMark = "answer:"

// Judgements yields a seat and a word from the list above, for each count that the record adds to.
func Judgements(rec *route.Record) iter.Seq2[string, string] {
	return func(yield func(seat, judgement string) bool) {
		for i := range rec.Rungs {
			if rung := &rec.Rungs[i]; isFlawed(rung) && (!yield(rung.Seat, Judged) || !yield(rung.Seat, Flawed)) {
				return
			}
		}
		if rec.Outcome != route.Answered || !yield(rec.Seated, Judged) || len(rec.Mended) > 0 && !yield(rec.Seated, Mended) {
			return
		}
		if len(rec.Doubts) > 0 {
			yield(rec.Seated, Doubted)
		}
	}
}

func isFlawed(rung *route.Rung) bool {
	return rung.Dialled && (rung.Cause == llm.Fumbled || rung.Reason == llm.ReasonBadReply || rung.Reason == llm.ReasonEmpty)
}

func (t tallies) addAnswers(minute int64, rec *route.Record) {
	for seat, judgement := range Judgements(rec) {
		t[tallyKey{minute, seat, answerMark + judgement}]++
	}
}

// Answers counts one seat's answers, by judgement.
type Answers map[string]int64

// Answers counts each seat's answers since a time.
func (r *Reader) Answers(ctx context.Context, since time.Time) (map[string]Answers, error) {
	const query = "SELECT seat, code, sum(count) FROM tallies WHERE minute >= ? AND code LIKE '" + answerMark + "%' GROUP BY 1, 2"
	bySeat := map[string]Answers{}
	err := r.each(ctx, query, []any{since.Unix()}, func(rows *sql.Rows) (bool, error) {
		var (
			seat, code string
			count      int64
		)
		if err := rows.Scan(&seat, &code, &count); err != nil {
			return false, err
		}
		if bySeat[seat] == nil {
			bySeat[seat] = Answers{}
		}
		bySeat[seat][strings.TrimPrefix(code, answerMark)] = count
		return true, nil
	})
	return bySeat, err
}
