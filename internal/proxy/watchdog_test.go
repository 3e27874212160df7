package proxy

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhenTheWatchdogHangsUp(t *testing.T) {
	const first, silence, never = 2 * time.Second, 5 * time.Second, 10 * time.Minute
	for name, c := range map[string]struct {
		committed bool
		content   int           // so many reads bring content, and the rest pings
		gap       time.Duration // between reads
		want      time.Duration
		detail    string
	}{
		"pings before any content":   {false, 0, time.Second / 2, first, "no content within 2s"},
		"held content, then silence": {false, 1, never, silence, "silent for 5s"},
		"held content, then pings":   {false, 1, time.Second, 4 * silence, "nothing but pings for 20s"},
		"a trickle that is held":     {false, 1000, 3 * time.Second, 4 * (first + silence), "nothing that could be sent within 28s"},
		"silence after commit":       {true, 1, never, silence, "silent for 5s"},
		"pings after commit":         {true, 1, time.Second, 4 * silence, "nothing but pings for 20s"},
		"a trickle after commit":     {true, 1000, 3 * time.Second, never, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			var w watchdog
			began, ctx := time.Now(), w.start(t.Context(), first, silence)
			defer w.stop()
			if c.committed {
				w.commit()
			}
			for reads := 1; ctx.Err() == nil && time.Since(began) < never; reads++ {
				w.listen(false, int64(min(reads, c.content)))
				select {
				case <-ctx.Done():
				case <-time.After(c.gap):
				}
				w.heard()
			}
			got, failure := time.Since(began).Truncate(time.Second), w.expired()
			if got != c.want || (failure == nil) != (c.detail == "") || failure != nil && !strings.Contains(failure.Detail, c.detail) {
				t.Errorf("%s: %v after %s, want %q after %s", name, failure, got, c.detail, c.want)
			}
		})
	}
}

func TestASleepIsNotHeldAgainstTheSeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w watchdog
		ctx := w.start(t.Context(), time.Second, time.Second)
		defer w.stop()
		w.timer.Reset(time.Hour) // as a stopped process would run it
		time.Sleep(time.Hour + time.Second/2)
		w.listen(false, 1)
		if time.Sleep(time.Second / 2); ctx.Err() != nil {
			t.Errorf("hung up on a seat whose answer was waiting: %v", w.expired())
		}
		if time.Sleep(time.Second); ctx.Err() == nil {
			t.Error("the watch did not go on")
		}
	})
}
