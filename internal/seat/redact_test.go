package seat_test

import (
	"testing"

	"proxyd/internal/seat"
)

func TestAKeyIsRedactedHoweverJSONSpellsIt(t *testing.T) {
	permit := newBench(t, `api_key: "dum/my+key="`, nil).admit()
	for _, spelling := range []string{`dum/my+key=`, `dum\/my+key=`, `dum/my\u002Bkey=`, `dum/my+key\u003d`} {
		same(t, spelling, string(permit.RedactForCaller([]byte("bad "+spelling))), "bad [redacted]")
	}
}

func TestACallersLoginIsShownOnlyToTheCaller(t *testing.T) {
	b := newBench(t, "forward_auth: true", nil)
	c := b.candidate()
	c.Credential.Forwarded = true
	permit, _ := b.Admit(t.Context(), c, seat.Login{Authorization: "Bearer dummy-login"})
	same(t, "for an admin", permit.Redact("bad dummy-login"), "bad [redacted]")
	same(t, "for the caller", string(permit.RedactForCaller([]byte("bad dummy-login"))), "bad dummy-login")
}
