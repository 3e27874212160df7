package daemon

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/standin"
)

func TestAHundredReloadsLoseNoStream(t *testing.T) {
	const reloads, churners = 100, 4
	release := make(chan struct{})
	slow := []*standin.Seat{startSeat(t, say("held by 0").HoldEnd(release)), startSeat(t, say("held by 1").HoldEnd(release))}
	quick := startSeat(t, say("one two three").Pace(time.Millisecond))
	version := func(n int) string {
		return oneSeat(quick.URL, fmt.Sprintf("  - {name: slow%d, provider: local, api_base: %q}", n, slow[n%2].URL))
	}
	s := newSite(t).watching().serve(version(0))

	var churn sync.WaitGroup
	for i := range churners {
		client := s.client()
		client.Dialect = standin.Dialects()[i]
		churn.Go(func() {
			for done := false; !done; {
				if reply := stream(client, "a")(); reply.Err() != nil || reply.Text() != "one two three" {
					t.Errorf("a %s stream was lost: %q, %v", client.Dialect, reply.Text(), reply.Err())
					return
				}
				select {
				case <-release:
					done = true
				default:
				}
			}
		})
	}
	// Each held stream outlives the seat that it began on, and every reload after it.
	var held []func() *standin.Reply
	for n := range reloads {
		held = append(held, stream(s.client(), fmt.Sprint("slow", n)))
		if err := s.apply(version(n + 1)); err != nil {
			t.Error(err)
		}
	}
	close(release)
	churn.Wait()
	for n, finish := range held {
		if reply := finish(); reply.Err() != nil || reply.Text() != fmt.Sprint("held by ", n%2) {
			t.Errorf("the stream opened before reload %d: %q, %v", n, reply.Text(), reply.Err())
		}
	}
}

func TestEveryWayOfSavingIsFollowedMoreThanOnce(t *testing.T) {
	seat := startSeat(t, say("hello"))
	for name, save := range map[string]func(s *site, n int, text string){
		"rename":   func(s *site, _ int, text string) { s.save("config.yaml", text) },
		"in place": func(s *site, _ int, text string) { check(os.WriteFile(s.path, []byte(text), 0o600)) },
		"same size and time": func(s *site, _ int, text string) {
			s.save("config.yaml", text)
			check(os.Chtimes(s.path, time.Unix(1e9, 0), time.Unix(1e9, 0)))
		},
		"remove and create": func(s *site, _ int, text string) {
			check(os.Remove(s.path))
			eventually(s.t, "the loss is noticed", func() bool { return s.health().Config.Error != "" })
			s.save("config.yaml", text)
		},
		"symlink swap": func(s *site, n int, text string) {
			if runtime.GOOS == "windows" {
				s.t.Skip("symlinks need a privilege")
			}
			s.save(fmt.Sprint("version", n), text)
			check(os.Symlink(fmt.Sprint("version", n), s.path+".link"))
			check(os.Rename(s.path+".link", s.path))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t).watching().serve(oneSeat(seat.URL))
			for n := range 3 {
				save(s, n, oneSeat(seat.URL, fmt.Sprintf("model_aliases: {alias%d: a}", n)))
				eventually(t, "the alias works", func() bool { return ask(s.client(), fmt.Sprint("alias", n)) == "hello" })
			}
		})
	}
}

func TestARefusedFileLeavesTheOldConfigServing(t *testing.T) {
	good := oneSeat(startSeat(t, say("hello")).URL)
	s := newSite(t).serve(good)
	for _, text := range []string{"", "\n", "# only a comment\n", "port: 0\n", "port: 0\nmodels:\n", "models: [", good + "fallbaks: {}\n", good + withTLS} {
		if err := s.apply(text); err == nil {
			t.Errorf("%q was applied", text)
		}
		if h := s.health(); h.Config.Error == "" || h.Code != 200 {
			t.Errorf("%q: health is %+v", text, h)
		}
		wantAnswer(t, s.client(), "a", "hello")
	}
	check(s.apply(good))
	if h := s.health(); h.Config.Error != "" || h.Status != "healthy" {
		t.Errorf("after the repair, health is %+v", h)
	}
}

func TestARefusalIsLoggedOnceAndCuredByTheFileItNames(t *testing.T) {
	url := startSeat(t, say("hello")).URL
	s := newSite(t).serve(oneSeat(url))
	s.save("boss.key", "same-key")
	s.save("config.yaml", oneSeat(url, "agents: {boss: {key_file: boss.key}, other: {key: same-key}}"))
	for range 3 {
		s.follow(t.Context(), 0)
	}
	if n := strings.Count(s.logged.String(), "config refused"); n != 1 {
		t.Errorf("the refusal was logged %d times", n)
	}
	client := s.client()
	for _, key := range []string{"first-key", "second-key"} {
		s.save("boss.key", key+"\n")
		s.follow(t.Context(), 0)
		wantAnswer(t, client, "a", "status 401")
		client.Key = key
		wantAnswer(t, client, "a", "hello")
	}
	s.follow(t.Context(), 0)
	if n := strings.Count(s.logged.String(), "config reloaded"); n != 2 {
		t.Errorf("%d reloads for 2 changes", n)
	}
}

func TestASeatsKeyFileIsFollowed(t *testing.T) {
	seat, s := startSeat(t, say("hello")), newSite(t)
	s.save("seat.key", "old-key\n")
	s.serve(oneSeat(seat.URL, "    api_key_file: seat.key"))
	wantAnswer(t, s.client(), "a", "hello")
	s.save("seat.key", "new-key\n")
	s.follow(t.Context(), 0)
	wantAnswer(t, s.client(), "a", "hello")
	if got := seat.Last().Header.Get("Authorization"); got != "Bearer new-key" {
		t.Errorf("the seat got %q", got)
	}
}

func TestAReloadKeepsCooldowns(t *testing.T) {
	limited, spare := startSeat(t, standin.Status(429, "").Header("Retry-After", "60")), startSeat(t, say("hello"))
	text := oneSeat(limited.URL, fmt.Sprintf("  - {name: b, provider: local, api_base: %q}", spare.URL), "fallbacks: {a: [b]}", "banner: false")
	s := newSite(t).serve(text)
	wantAnswer(t, s.client(), "a", "hello")
	check(s.apply(text + "model_aliases: {other: a}\n"))
	wantAnswer(t, s.client(), "other", "hello")
	if limited.Count() != 1 || s.health().Seats["a"].Healthy {
		t.Errorf("the cooling seat was dialled %d times, and health is %+v", limited.Count(), s.health())
	}
}

func TestADefaultFileThatAppearsIsUsedAndNeverGivesWayToTheBuiltIn(t *testing.T) {
	s := newSite(t)
	t.Setenv("HOME", s.dir)
	t.Setenv("USERPROFILE", s.dir)
	t.Setenv("SANCTUM_PROXY_CONFIG", "")
	// The built-in config has a fixed port, so this daemon gets all but a listener.
	d := &Daemon{log: slog.New(slog.DiscardHandler)}
	d.configPath, _ = config.Locate("")
	check(d.loadFirst())
	check(d.openParts(d.Config(), nil))
	defer func() { check(d.closeParts()) }()

	check(os.MkdirAll(filepath.Dir(d.configPath), 0o700))
	check(os.WriteFile(d.configPath, []byte(oneSeat("http://127.0.0.1:1")), 0o600))
	d.follow(t.Context(), 0)
	if d.Config().Seat("a") == nil {
		t.Fatal("the new file was not applied")
	}
	check(os.Remove(d.configPath))
	d.follow(t.Context(), 0)
	if d.Config().Seat("a") == nil || d.state.Load().refusal == nil {
		t.Error("the file's removal was taken for a config")
	}
}

func TestChangesThatNeedARestartAreNamedAndTheRestApplies(t *testing.T) {
	url, s := startSeat(t, say("hello")).URL, newSite(t)
	s.install(newPKI(t))
	before := s.serve(oneSeat(url)).Config()
	edit := oneSeat(url, "host: localhost", "state_dir: elsewhere", "store: redis://127.0.0.1:1", withTLS, "model_aliases: {other: a}")
	check(s.apply(strings.Replace(edit, "port: 0", "port: 1", 1)))
	wantAnswer(t, s.client(), "other", "hello")

	want := []string{"host", "port", "state_dir", "store", "tls_cert", "tls_key"}
	if got := s.health().Config.RestartNeeded; !slices.Equal(got, want) || !strings.Contains(s.logged.String(), strings.Join(want, ", ")) {
		t.Errorf("health names %v, want %v there and in the log", got, want)
	}
	if c := s.Config(); c.Host != before.Host || c.Port != 0 || c.StateDir != before.StateDir || c.Store != "" || c.TLSCert != "" {
		t.Errorf("the running values were not kept: %+v", c)
	}
	check(s.apply(oneSeat(url)))
	if got := s.health().Config.RestartNeeded; got != nil {
		t.Errorf("after undoing the edit, health names %v", got)
	}
}

func TestAReloadNeverOpensTheListener(t *testing.T) {
	const anywhere, anonymous = "host: 0.0.0.0\n", "allow_anonymous: true\n"
	const mutual = withTLS + "\n" + withClientCA
	s := newSite(t)
	s.install(newPKI(t))
	for _, c := range []struct {
		what, running, edit string
		applied             bool
	}{
		{"back to loopback, keys dropped", anywhere + withKeys, "", false},
		{"back to loopback, anonymous", anywhere + withKeys, anonymous, false},
		{"back to loopback, no longer anonymous", anywhere + anonymous, "", false},
		{"keys traded for certificates", anywhere + withKeys, anywhere + mutual, false},
		{"keys traded for certificates on loopback", withKeys, mutual, false},
		{"back to loopback, client CA dropped", anywhere + mutual, withTLS, false},
		{"back to loopback, keys kept", anywhere + withKeys, withKeys, true},
		{"TLS dropped, so the client CA stays", anywhere + mutual, "", true},
		{"certificates traded for keys", anywhere + mutual, anywhere + withTLS + "\n" + withKeys, true},
		{"opened on purpose", anywhere + withKeys, anywhere + anonymous, true},
		{"keys dropped on loopback", withKeys, "", true},
	} {
		load := func(lines string) *config.Config {
			s.save("config.yaml", oneSeat("http://127.0.0.1:1", lines))
			return must(config.Load(s.path))
		}
		running, loaded := load(c.running), load(c.edit)
		next, _ := keepFixed(loaded, running)
		if err := checkGuard(running, loaded, next, running.Host == "0.0.0.0"); (err == nil) != c.applied {
			t.Errorf("%s: got %v, want applied=%v", c.what, err, c.applied)
		}
	}

	url := startSeat(t, say("hello")).URL
	if err := s.serve(oneSeat(url, withKeys)).apply(oneSeat(url, mutual)); err == nil {
		t.Error("Reload did not consult the guard")
	}
	wantAnswer(t, s.client(), "a", "status 401")
}
