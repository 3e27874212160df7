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
	keyFileLife       = time.Second
	keyCommandLife    = 5 * time.Minute // short enough for the tokens that clouds issue
	keyFailureLife    = 10 * time.Second
	keyCommandTimeout = 20 * time.Second
)

// keyCache holds a seat's own key as it was last read.
type keyCache struct {
	running sync.Mutex // one key command at a time, without holding up snapshots

	mu      sync.Mutex
	source  config.KeySource
	key     key
	expires time.Time
}

type key struct {
	value   config.Secret
	id      string
	problem string // why there is no value, if the seat needs one
}

func (c *keyCache) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expires = time.Time{}
}

// get returns the key, reading its file again if that is due.
func (c *keyCache) get(seat *config.Seat, now time.Time) key {
	c.mu.Lock()
	defer c.mu.Unlock()
	source := seat.Key
	if c.source != source {
		c.source, c.key, c.expires = source, key{}, time.Time{}
	}
	switch {
	case source.Cmd == "" && source.File == "" && source.Value == "":
		return missingKey(seat)
	case now.Before(c.expires):
	case source.Cmd != "":
		c.key.id, c.key.problem = digest(source.Cmd), "" // its tokens change, and its account does not
	case source.File != "":
		c.key, c.expires = readKeyFile(source.File), now.Add(keyFileLife)
	case c.key.value == "":
		c.key = key{value: source.Value, id: digest(source.Value.Reveal())}
	}
	return c.key
}

func missingKey(seat *config.Seat) key {
	switch {
	case !seat.NeedsKey:
		return key{}
	case seat.Key.Env != "":
		return key{problem: seat.Key.Env + " is not set"}
	}
	return key{problem: "none is configured"}
}

func readKeyFile(path string) key {
	value, err := config.ReadKeyFile(path)
	if err != nil {
		return key{problem: "api_key_file: " + err.Error()}
	}
	return key{value: value, id: digest(value.Reveal())}
}

// run returns the output of the seat's key command, running it if the last is too old.
func (c *keyCache) run(ctx context.Context, seat *config.Seat, now func() time.Time) key {
	c.running.Lock()
	defer c.running.Unlock()
	c.mu.Lock()
	last, fresh := c.key, c.source == seat.Key && now().Before(c.expires)
	c.mu.Unlock()
	if fresh {
		return last
	}
	key, life := runKeyCommand(context.WithoutCancel(ctx), seat.Key.Cmd), keyCommandLife
	if key.id = digest(seat.Key.Cmd); key.problem != "" {
		life = keyFailureLife
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.source, c.key, c.expires = seat.Key, key, now().Add(life)
	return key
}

func runKeyCommand(ctx context.Context, command string) key {
	ctx, cancel := context.WithTimeout(ctx, keyCommandTimeout)
	defer cancel()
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
