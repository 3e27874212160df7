package fleet

import (
	"context"
	"embed"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"

	"proxyd/internal/store"
)

//go:embed lua/*.lua
var luaFiles embed.FS

// conn is one connection to a Valkey or Redis. Each step is one script, and none is retried here.
type conn struct {
	address address
	client  valkey.Client
	now     func() time.Time
	epoch   string // the store's, when this connection said hello
	scripts map[string]*valkey.Lua
	fault   atomic.Pointer[error]
	// calls makes close wait for those under way. The client redials during a call, and would leave that socket open.
	calls sync.RWMutex
}

// dial connects, writing nothing, and refuses keys of a newer version.
func dial(a address, now func() time.Time) (*conn, error) {
	client, err := a.connect()
	if err != nil {
		return nil, a.explain(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), slowTimeout)
	defer cancel()
	version, err := client.Do(ctx, client.B().Get().Key(versionKey).Build()).AsInt64()
	switch {
	case err != nil && !valkey.IsValkeyNil(err):
		err = a.explain(err)
	case version > keysVersion:
		err = &store.NewerError{Where: a.String(), Found: int(version), Known: keysVersion}
	default:
		return &conn{address: a, client: client, now: now, scripts: loadScripts()}, nil
	}
	client.Close()
	return nil, err
}

// loadScripts names each file of lua/ without its ending, and puts the prelude before it.
func loadScripts() map[string]*valkey.Lua {
	files, _ := luaFiles.ReadDir("lua") // embedded, so reading cannot fail
	prelude, _ := luaFiles.ReadFile("lua/prelude.lua")
	scripts := map[string]*valkey.Lua{}
	for _, file := range files {
		body, _ := luaFiles.ReadFile("lua/" + file.Name())
		scripts[strings.TrimSuffix(file.Name(), ".lua")] = valkey.NewLuaScript(string(prelude) + string(body))
	}
	return scripts
}

// begin must come before each use of the client, and done after it.
func (c *conn) begin(ctx context.Context, timeout time.Duration) (_ context.Context, done func()) {
	c.calls.RLock()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	return ctx, func() {
		cancel()
		c.calls.RUnlock()
	}
}

func (c *conn) run(script string, keys []string, args ...string) valkey.ValkeyResult {
	ctx, done := c.begin(context.Background(), callTimeout)
	defer done()
	return c.scripts[script].Exec(ctx, c.client, keys, args)
}

// check takes the outcome of every step. The first failure ends the connection's use, and the fleet makes another.
func (c *conn) check(err error) error {
	if err = c.address.explain(err); err != nil {
		c.fault.CompareAndSwap(nil, new(err))
	}
	return err
}

// Err is the connection's first failure.
func (c *conn) Err() error {
	if err := c.fault.Load(); err != nil {
		return *err
	}
	return nil
}

func (c *conn) close() error {
	c.calls.Lock()
	defer c.calls.Unlock()
	if c.client != nil {
		c.client.Close()
	}
	return nil
}
