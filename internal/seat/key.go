package seat

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"proxyd/internal/config"
)

const (
	keyFileLife     = time.Second
	fetchedKeyLife  = 5 * time.Minute // short enough for the tokens that clouds issue
	keyFailureLife  = 10 * time.Second
	keyFetchTimeout = 20 * time.Second
)

// keyring holds a seat's own keys, each as it was last read.
type keyring struct {
	mu     sync.Mutex
	caches map[keyOrigin]*keyCache
}

// keyOrigin is where a key comes from: a cloud's sign-in if auth is set, or else the source.
type keyOrigin struct {
	source config.KeySource
	auth   string
}

// renew keeps the keys that the seat still has. Files are read again.
func (r *keyring) renew(seat *config.Seat) {
	r.mu.Lock()
	defer r.mu.Unlock()
	caches := make(map[keyOrigin]*keyCache, len(seat.Keys))
	for _, source := range seat.Keys {
		origin := keyOrigin{source, seat.Auth}
		if caches[origin] = cmp.Or(r.caches[origin], newKeyCache(origin)); source.File != "" {
			caches[origin].expire()
		}
	}
	r.caches = caches
}

// of returns one key's cache. A request that began before its key was removed gets a fresh one, which nothing keeps.
func (r *keyring) of(seat *config.Seat, source config.KeySource) *keyCache {
	r.mu.Lock()
	defer r.mu.Unlock()
	origin := keyOrigin{source, seat.Auth}
	if c := r.caches[origin]; c != nil {
		return c
	}
	return newKeyCache(origin)
}

type keyCache struct {
	keyOrigin
	fetching sync.Mutex // one fetch at a time, without holding up snapshots

	mu      sync.Mutex
	key     key
	expires time.Time
}

type key struct {
	value   config.Secret
	aws     *awsKey   // in place of a value
	id      string    // tells credentials apart without giving them away; empty for none
	problem string    // why there is no value, if the seat needs one
	lapses  time.Time // if its issuer says
}

func newKeyCache(origin keyOrigin) *keyCache {
	c := &keyCache{keyOrigin: origin}
	switch {
	case c.isFetched():
		c.key.id = digest(cmp.Or(c.auth, c.source.Cmd)) // its tokens change, and its account does not
	case c.source.Value != "":
		c.key = key{value: c.source.Value, id: digest(c.source.Value.Reveal())}
	}
	return c
}

// isFetched reports whether getting the key takes time, so that only an attempt may ask for it.
func (o *keyOrigin) isFetched() bool { return o.auth != "" || o.source.Cmd != "" }

func (c *keyCache) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expires = time.Time{}
}

// get returns the key, reading its file again if that is due. A key that is fetched is the last one, if any.
func (c *keyCache) get(seat *config.Seat, now time.Time) key {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case now.Before(c.expires):
	case c.isFetched():
		c.key.problem = ""
	case c.source.File != "":
		c.key, c.expires = readKeyFile(c.source.File), now.Add(keyFileLife)
	case c.source.Value != "" || !seat.NeedsKey && len(seat.Keys) == 1:
	case c.source.Env != "":
		return key{problem: c.source.Env + " is not set"}
	default:
		return key{problem: "none is configured"}
	}
	return c.key
}

func readKeyFile(path string) key {
	value, err := config.ReadKeyFile(path)
	if err != nil {
		return key{problem: "api_key_file: " + err.Error()}
	}
	return key{value: value, id: digest(value.Reveal())}
}

// fetch returns a key from a command or a cloud, asking for a new one if the last is too old.
func (c *keyCache) fetch(ctx context.Context, now func() time.Time) key {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	c.mu.Lock()
	last, fresh := c.key, now().Before(c.expires)
	c.mu.Unlock()
	if fresh {
		return last
	}
	next := c.ask(ctx)
	next.id = last.id
	c.mu.Lock()
	defer c.mu.Unlock()
	c.key, c.expires = next, now().Add(next.life(now()))
	return next
}

func (o *keyOrigin) ask(ctx context.Context) key {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keyFetchTimeout) // other requests wait for it too
	defer cancel()
	switch o.auth {
	case config.AuthAWS:
		return signInToAWS(ctx)
	case config.AuthGoogle:
		return signInToGoogle(ctx)
	}
	return runKeyCommand(ctx, o.source.Cmd)
}

// life is how long a fetched key, or the failure to get one, stands.
func (k *key) life(now time.Time) time.Duration {
	switch {
	case k.problem != "":
		return keyFailureLife
	case k.lapses.IsZero():
		return fetchedKeyLife
	}
	return min(fetchedKeyLife, k.lapses.Sub(now)/2)
}

func runKeyCommand(ctx context.Context, command string) key {
	shell, flag := "sh", "-c"
	if runtime.GOOS == "windows" {
		shell, flag = "cmd", "/C"
	}
	process := exec.CommandContext(ctx, shell, flag, command)
	process.WaitDelay = time.Second
	output, err := process.Output()
	if err != nil {
		return key{problem: fmt.Sprint("api_key_cmd: ", cmp.Or(ctx.Err(), err))} // never its output, which may hold the key
	}
	value := strings.TrimSpace(string(output))
	switch {
	case value == "":
		return key{problem: "api_key_cmd printed nothing"}
	case strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }):
		return key{problem: "api_key_cmd printed more than a key on one line"}
	}
	return key{value: config.Secret(value)}
}
