package access_test

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/config"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sharedKeys stands for a fleet's store.
type sharedKeys struct {
	keys []config.IssuedKey
	err  error
}

func (s *sharedKeys) ChangedKeys() ([]config.IssuedKey, bool, error) {
	return s.keys, s.err == nil, s.err
}

func (s *sharedKeys) AddKeys(keys []config.IssuedKey) error {
	s.keys = append(s.keys, keys...)
	return nil
}

func newRing(t *testing.T, dir string, shared access.KeyStore) *access.Keyring {
	ring := access.NewKeyring(dir, shared, nil)
	t.Cleanup(ring.Close)
	_, _ = ring.Sync()
	return ring
}

func entryOf(ring *access.Keyring, key config.Secret) config.IssuedKey {
	return ring.Keys()[config.HashKey(key.Reveal())]
}

func revoke(t *testing.T, ring *access.Keyring, key config.Secret) {
	t.Helper()
	if err := ring.Revoke([]config.IssuedKey{entryOf(ring, key)}, time.Now()); err != nil {
		t.Fatal(err)
	}
}

func TestIssuedKeysNameTheirAgentUntilTheyLapse(t *testing.T) {
	const day = 24 * time.Hour
	cfg := load(t, "agents: {ann: {private: true}}")
	ring, now := newRing(t, cfg.StateDir, nil), time.Now()
	listed, unlisted := must(ring.Issue("ann", now, day)), must(ring.Issue("bo", now, 0))
	expired, revoked := must(ring.Issue("ann", now.Add(-day), day)), must(ring.Issue("ann", now, 0))
	revoke(t, ring, revoked)
	cfg = cfg.WithIssuedKeys(ring.Keys())

	for _, c := range []struct {
		key           config.Secret
		name, refusal string
	}{{listed, "ann", ""}, {unlisted, "bo", ""}, {expired, "", "is expired"}, {revoked, "", "is revoked"}, {"", "", "needs one"}, {listed + "x", "", "needs one"},
		{config.Secret(entryOf(ring, listed).Hash), "", "needs one"}} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/v1/models", nil)
		request.Header.Set("Authorization", "Bearer "+c.key.Reveal())
		who, refusal := access.Identify(cfg, request)
		if who.Name != c.name || who.Private != (c.name == "ann") || who.Login.IsSet() || refusal != nil && !strings.Contains(refusal.Message, c.refusal) {
			t.Errorf("want %q or %q, got %+v, %v", c.name, c.refusal, who.Caller, refusal)
		}
	}
	for _, path := range must(filepath.Glob(filepath.Join(cfg.StateDir, "*"))) {
		if bytes.Contains(must(os.ReadFile(path)), []byte(strings.TrimPrefix(listed.Reveal(), access.KeyPrefix))) {
			t.Errorf("%s holds a key", path)
		}
	}
}

func TestAnIssuedKeyIsNoLoginEvenWhereItIsUnknown(t *testing.T) {
	key := must(newRing(t, t.TempDir(), nil).Issue("ann", time.Now(), 0)).Reveal()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/v1beta/models?key="+key, nil)
	request.Header = http.Header{"Authorization": {"Bearer " + key}, "X-Api-Key": {key}}
	if who, refusal := access.Identify(load(t, ""), request); refusal != nil || who.Login.IsSet() {
		t.Errorf("got %v, with a login: %t", refusal, who.Login.IsSet())
	}
}

func TestNoLossOfAStoreLosesAKeyOrItsRevocation(t *testing.T) {
	shared, dirA, dirB := &sharedKeys{}, t.TempDir(), t.TempDir()
	a, b := newRing(t, dirA, shared), newRing(t, dirB, shared)
	if files := must(os.ReadDir(dirB)); len(files) > 0 {
		t.Fatalf("a ring with no keys made %v", files)
	}
	kept, leaked := must(a.Issue("ann", time.Now(), 0)), must(a.Issue("bo", time.Now(), 0))
	must(a.Sync())
	must(b.Sync())
	wantBoth := func(when string, ring *access.Keyring, state string) {
		t.Helper()
		if entryOf(ring, kept).Agent != "ann" || entryOf(ring, leaked).Agent != "bo" || entryOf(ring, leaked).State(time.Now()) != state {
			t.Errorf("%s: got %+v", when, ring.Keys())
		}
	}

	shared.err = errors.New("away")
	wantBoth("restarted without the store", newRing(t, dirB, shared), config.KeyActive)
	revoke(t, a, leaked)

	*shared = sharedKeys{}
	must(b.Sync()) // it fills the empty store with what it knew
	must(a.Sync())
	must(b.Sync())
	wantBoth("after a flush", b, config.KeyRevoked)
	wantBoth("on a new node", newRing(t, t.TempDir(), shared), config.KeyRevoked)

	b.Close()
	if err := os.RemoveAll(dirB); err != nil {
		t.Fatal(err)
	}
	must(b.Sync())
	wantBoth("after its file was deleted", newRing(t, dirB, nil), config.KeyRevoked)
}

func TestARingSaysWhenItsFileCannotBeRead(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, config.KeysFile)
	if err := os.WriteFile(path, bytes.Repeat([]byte("x"), 9000), 0o600); err != nil {
		t.Fatal(err)
	}
	ring := newRing(t, dir, nil)
	if _, err := ring.Sync(); err == nil || ring.Err() == nil {
		t.Errorf("Sync gave %v, and Err %v", err, ring.Err())
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if _, err := ring.Sync(); err != nil || ring.Err() != nil {
		t.Errorf("afterwards Sync gave %v, and Err %v", err, ring.Err())
	}
}
