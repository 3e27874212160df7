package daemon

import (
	"log/slog"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"proxyd/internal/seat"
)

func TestASaveInProgressIsNotAppliedAndAFinishedOneIsWithinTwoSeconds(t *testing.T) {
	// Each half is a valid config, and the first alone has no keys.
	firstHalf := oneSeat("http://127.0.0.1:1")
	whole := firstHalf + withKeys
	for offset := time.Duration(0); offset < time.Second; offset += 100 * time.Millisecond {
		s := newSite(t)
		s.save("config.yaml", whole)
		synctest.Test(t, func(t *testing.T) {
			log := slog.New(slog.DiscardHandler)
			d := &Daemon{configFlag: s.path, configPath: s.path, log: log, seats: seat.NewRoster(seat.Options{Log: log})}
			defer d.seats.Close()
			check(d.loadFirst())
			go d.watch(t.Context(), defaultWatchTimes())

			time.Sleep(offset + time.Millisecond)
			check(os.WriteFile(s.path, []byte(firstHalf), 0o600))
			for elapsed := time.Duration(0); elapsed < 2500*time.Millisecond; elapsed += 10 * time.Millisecond {
				if elapsed == 500*time.Millisecond {
					check(os.WriteFile(s.path, []byte(whole+"\nbanner: false"), 0o600))
				}
				time.Sleep(10 * time.Millisecond)
				if !d.Config().HasKeys() {
					t.Fatalf("offset %v: half a file was applied", offset)
				}
			}
			if d.Config().Banner {
				t.Errorf("offset %v: the whole file was not applied in time", offset)
			}
		})
	}
}
