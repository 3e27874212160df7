package ledger

import (
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"slices"
	"time"

	"github.com/valkey-io/valkey-go"

	"proxyd/internal/llm"
	"proxyd/internal/store"
)

//go:embed lua/*.lua
var luaFiles embed.FS

// server is one connection to a Valkey or Redis. Each step is one script, and none is retried here.
type server struct {
	address address
	client  valkey.Client
	now     func() time.Time
	scripts map[string]*valkey.Lua
}

// dial connects, writing nothing, and refuses keys of a newer version.
func dial(a address, now func() time.Time) (*server, error) {
	scripts, err := loadScripts()
	if err != nil {
		return nil, err
	}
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
		return &server{a, client, now, scripts}, nil
	}
	client.Close()
	return nil, err
}

func loadScripts() (map[string]*valkey.Lua, error) {
	prelude, err := luaFiles.ReadFile("lua/prelude.lua")
	if err != nil {
		return nil, err
	}
	scripts := map[string]*valkey.Lua{}
	for _, name := range []string{"allow", "balance", "expire", "hello", "poll", "reserve", "write"} {
		body, err := luaFiles.ReadFile("lua/" + name + ".lua")
		if err != nil {
			return nil, err
		}
		scripts[name] = valkey.NewLuaScript(string(prelude) + string(body))
	}
	return scripts, nil
}

func (s *server) close() error {
	s.client.Close()
	return nil
}

func (s *server) run(script string, keys []string, args ...string) valkey.ValkeyResult {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	return s.scripts[script].Exec(ctx, s.client, keys, args)
}

func (s *server) hello() error {
	return s.address.explain(s.run("hello", []string{versionKey}).Error())
}

// reserve returns the balance that the server found. It opened h if that leaves room under caps.
func (s *server) reserve(h hold, caps Caps, until time.Time) (Balance, error) {
	keys := []string{versionKey, holdsKey, reservedKey, spentKeyOf(h.Line.Day)}
	return s.asBalance(s.run("reserve", keys, h.encode(), millis(until), decimal(caps.Daily), decimal(caps.Monthly)))
}

func (s *server) balance(allowance, day string) (Balance, error) {
	return s.asBalance(s.run("balance", []string{versionKey, reservedKey, spentKeyOf(day)}, day, allowance))
}

func (s *server) asBalance(result valkey.ValkeyResult) (Balance, error) {
	n, err := result.AsIntSlice()
	if err == nil && len(n) != 3 {
		err = fmt.Errorf("malformed balance %v", n)
	}
	if err != nil {
		return Balance{}, s.address.explain(err)
	}
	return Balance{Day: llm.Micros(n[0]), Month: llm.Micros(n[1]), Reserved: llm.Micros(n[2])}, nil
}

// stamp identifies a batch, so that one sent twice is applied once.
type stamp struct {
	writer string
	serial int64
}

func newStamp() stamp { return stamp{writer: rand.Text(), serial: 1} }

func (s *server) write(st stamp, b *batch) error {
	holds := slices.Concat(b.leased, b.closed)
	keys := append(chargeKeys(holds, b.lines), prefix+"writer:"+st.writer)
	args := []string{st.writer, decimal(st.serial), millis(b.until), decimal(len(b.leased)), decimal(len(b.closed))}
	args = appendHolds(args, holds)
	for l, t := range b.lines {
		args = append(args, l.Day, l.Allowance, l.Agent, l.Seat, decimal(t.Input), decimal(t.CacheRead),
			decimal(t.CacheWrite), decimal(t.Output), decimal(t.Cost), decimal(t.Requests), decimal(t.Estimated))
	}
	return s.address.explain(s.run("write", keys, args...).Error())
}

func (s *server) expire(holds []hold, now time.Time) (int, error) {
	args := appendHolds([]string{millis(now), millis(now.Add(-remembered))}, holds)
	n, err := s.run("expire", chargeKeys(holds, nil), args...).AsInt64()
	return int(n), s.address.explain(err)
}

func (s *server) allow(allowance string, perMinute int, now time.Time) (time.Duration, error) {
	wait, err := s.run("allow", []string{versionKey, prefix + "rate:" + allowance}, millis(now), decimal(perMinute)).AsInt64()
	return time.Duration(wait) * time.Millisecond, s.address.explain(err)
}

// news is what a poll brings back.
type news struct {
	revision  string
	cooldowns map[string]time.Time // all of them, if revision is new
	overdue   []hold
}

func (s *server) poll(revision string, changes map[string]time.Time, now time.Time) (news, error) {
	args := []string{millis(now), revision, rand.Text(), decimal(maxCooldowns)}
	for key, until := range changes {
		args = append(args, key, millis(until))
	}
	n, err := parseNews(s.run("poll", []string{versionKey, holdsKey, cooldownsKey, revisionKey}, args...))
	return n, s.address.explain(err)
}

func parseNews(result valkey.ValkeyResult) (news, error) {
	reply, err := result.ToArray()
	if err != nil {
		return news{}, err
	}
	var parts [3][]string
	for i := range min(len(reply), len(parts)) {
		if parts[i], err = reply[i].AsStrSlice(); err != nil {
			return news{}, err
		}
	}
	if len(parts[0]) != 1 || len(parts[1])%2 != 0 {
		return news{}, fmt.Errorf("malformed poll %q", parts)
	}
	n := news{revision: parts[0][0], cooldowns: map[string]time.Time{}}
	for pair := range slices.Chunk(parts[1], 2) {
		var until float64
		if _, err := fmt.Sscan(pair[1], &until); err != nil {
			return news{}, fmt.Errorf("malformed cooldown: %w", err)
		}
		n.cooldowns[pair[0]] = time.UnixMilli(int64(until))
	}
	n.overdue, err = decodeHolds(parts[2])
	return n, err
}
