package seat

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"proxyd/internal/route"
)

const (
	// undatedLife is how long a window is believed if its vendor gives no reset time.
	undatedLife = time.Hour
	// maxReadings bounds what callers can add to a seat by varying their login.
	maxReadings = 1024
)

// quotas holds a seat's windows, by the credential's id.
type quotas struct {
	mu       sync.Mutex
	readings map[string]*reading
}

type reading struct {
	windows   []Window
	at        time.Time
	forwarded bool
	nextTrial time.Time // until then, a ceiling is not tested
}

// current returns a window as it stands now: one that has reset is empty.
func (r *reading) current(w Window, now time.Time) Window {
	if now.Before(w.ResetsAt) || w.ResetsAt.IsZero() && now.Sub(r.at) < undatedLife {
		return w
	}
	return Window{Name: w.Name}
}

func (r *reading) all(now time.Time) []Window {
	windows := make([]Window, len(r.windows))
	for i, w := range r.windows {
		windows[i] = r.current(w, now)
	}
	return windows
}

// over returns, of the windows that are at least so full, the one that resets last. It has no name if there is none.
func (r *reading) over(pct float64, now time.Time) (last Window) {
	for _, w := range r.windows {
		if w = r.current(w, now); w.Reaches(pct) && !w.ResetsAt.Before(last.ResetsAt) {
			last = w
		}
	}
	return last
}

// note reads a reply's headers. An answer's windows replace all others, while an error may name only the one that ran out.
func (q *quotas) note(c *credential, response *http.Response, now time.Time) {
	windows := windowsOf(response.Header, now)
	if len(windows) == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if last := q.readings[c.id]; last == nil {
		q.makeRoom()
	} else if response.StatusCode != http.StatusOK {
		for _, old := range last.all(now) {
			if !slices.ContainsFunc(windows, func(w Window) bool { return w.Name == old.Name }) {
				windows = append(windows, old)
			}
		}
		windows = tidy(windows)
	}
	q.readings[c.id] = &reading{windows: windows, at: now, forwarded: c.forwarded(), nextTrial: now.Add(longestCooldown)}
}

// makeRoom forgets the oldest login if it must, and one of the seat's own keys only if there is no login.
func (q *quotas) makeRoom() {
	if q.readings == nil {
		q.readings = map[string]*reading{}
	}
	if len(q.readings) < maxReadings {
		return
	}
	var id string
	var oldest *reading
	for other, r := range q.readings {
		if oldest == nil || r.forwarded && !oldest.forwarded || r.forwarded == oldest.forwarded && r.at.Before(oldest.at) {
			id, oldest = other, r
		}
	}
	delete(q.readings, id)
}

// fill sets the state's quota fields. A ceiling of 0 is none.
func (q *quotas) fill(s *route.SeatState, id string, ceilingPct float64, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if r := q.readings[id]; r != nil {
		r.fill(s, ceilingPct, now)
	}
}

func (r *reading) fill(s *route.SeatState, ceilingPct float64, now time.Time) (trialDue bool) {
	s.NearlySpent = slices.ContainsFunc(r.windows, func(w Window) bool { return r.current(w, now).NearlySpent() })
	w := r.over(ceilingPct, now)
	switch {
	case ceilingPct == 0 || w.Name == "":
		return false
	case now.Before(r.nextTrial):
		s.OverCeiling, s.OverCeilingUntil = fmt.Sprintf("%s at %g%%", w.Name, w.UsedPct), w.ResetsAt
		return false
	}
	return true
}

// admit is fill for an attempt about to be made. It reports whether that is the trial, which keeps the rest away.
func (q *quotas) admit(s *route.SeatState, id string, ceilingPct float64, now time.Time) (isTrial bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	r := q.readings[id]
	if r == nil || !r.fill(s, ceilingPct, now) {
		return false
	}
	r.nextTrial = now.Add(longestCooldown)
	return true
}

// passOn makes the next attempt the trial.
func (q *quotas) passOn(id string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if r := q.readings[id]; r != nil {
		r.nextTrial = time.Time{}
	}
}

// Quota returns the windows that a seat last gave for a credential, named by Permit.CredentialID.
func (r *Roster) Quota(seat, credential string) []Window {
	q := &r.state(seat).quotas
	q.mu.Lock()
	defer q.mu.Unlock()
	if last := q.readings[credential]; last != nil {
		return last.all(r.now())
	}
	return nil
}

// latestLogins returns the ids of up to n logins that have a quota, the last to be used first.
func (q *quotas) latestLogins(n int) (ids []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for id, r := range q.readings {
		if r.forwarded {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return q.readings[b].at.Compare(q.readings[a].at) })
	return ids[:min(n, len(ids))]
}
