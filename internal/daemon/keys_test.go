package daemon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/config"
)

func TestIssuedKeysApplyAcrossReloadsRefusalsAndRestarts(t *testing.T) {
	text := oneSeat(startSeat(t, say("hello")).URL)
	s := newSite(t).serve(text)
	ring := access.NewKeyring(s.Config().StateDir, nil, nil)
	defer ring.Close()
	ann := s.client()
	ann.Key = must(ring.Issue("ann", time.Now(), 0)).Reveal()
	eventually(t, "a key is needed", func() bool { return strings.HasPrefix(ask(s.client(), "a"), "status 401") })
	wantAnswer(t, ann, "a", "hello")

	check(s.apply(text + "banner: false\n"))
	wantAnswer(t, ann, "a", "hello")
	wantAnswer(t, s.client(), "a", "status 401")

	if s.apply("models: [") == nil {
		t.Fatal("a broken config was taken")
	}
	check(ring.Revoke([]config.IssuedKey{ring.Keys()[config.HashKey(ann.Key)]}, time.Now()))
	eventually(t, "the key is revoked", func() bool { return strings.HasPrefix(ask(ann, "a"), "status 401") })

	check(s.Shutdown(t.Context()))
	wantAnswer(t, s.serve(text).client(), "a", "status 401")
}

func TestADamagedKeysFileLetsNobodyIn(t *testing.T) {
	s := newSite(t)
	check(os.Mkdir(filepath.Join(s.dir, "state"), 0o700))
	s.save(filepath.Join("state", config.KeysFile), strings.Repeat("not a database ", 100))
	wantAnswer(t, s.serve(oneSeat("http://127.0.0.1:1")).client(), "a", "status 401")
	if !strings.Contains(s.logged.String(), "keys.db degraded") {
		t.Error("the log does not say why")
	}
	if got := s.health().Status; got != "degraded" {
		t.Errorf("health is %s", got)
	}
}
