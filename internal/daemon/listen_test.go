package daemon

import (
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"proxyd/internal/console"
)

func (s *site) dial(send string) net.Conn {
	conn := must(net.Dial("tcp", must(url.Parse(s.URL())).Host))
	s.t.Cleanup(func() { _ = conn.Close() })
	check(conn.SetDeadline(time.Now().Add(8 * time.Second))) // under every default limit
	_, _ = io.WriteString(conn, send)                        // the daemon may hang up first
	return conn
}

func untilClosed(t *testing.T, conn net.Conn) string {
	t.Helper()
	said, err := io.ReadAll(conn)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the connection stayed open after %q", said)
	}
	return string(said)
}

const healthRequest = "GET /health HTTP/1.1\r\nHost: localhost\r\n"

func TestTheListenerLetsGo(t *testing.T) {
	const short = 50 * time.Millisecond
	for name, c := range map[string]struct {
		tighten          func(*limits)
		send, want, with string
	}{
		"of silence":            {tighten: func(l *limits) { l.header = short }},
		"of a slow header":      {tighten: func(l *limits) { l.header = short }, send: healthRequest + "X-Slow: "},
		"of a slow handshake":   {tighten: func(l *limits) { l.header = short }, send: "\x16\x03", with: withTLS},
		"of an unread body":     {tighten: func(l *limits) { l.body = short }, send: healthRequest + "Content-Length: 9\r\n\r\n"},
		"of an idle connection": {tighten: func(l *limits) { l.idle = short }, send: healthRequest + "\r\n", want: "HTTP/1.1 200"},
		"of a huge header":      {tighten: func(*limits) {}, send: healthRequest + "X-Big: " + strings.Repeat("x", 70<<10) + "\r\n\r\n", want: "HTTP/1.1 431"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			c.tighten(&s.limits)
			s.install(newPKI(t))
			s.serve(oneSeat("http://127.0.0.1:1", c.with))
			if said := untilClosed(t, s.dial(c.send)); !strings.HasPrefix(said, c.want) {
				t.Errorf("got %q, want %q", said, c.want)
			}
		})
	}
}

func TestTheListenersTimeLimitsDoNotCutALongReply(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, http2 bool) {
		p, s := newPKI(t), newSite(t)
		s.limits.body, s.limits.reply = time.Second, time.Second // they bound the handshake too
		s.install(p)
		s.serve(oneSeat(startSeat(t, say("hello").Delay(1100*time.Millisecond)).URL, withTLS))
		wantAnswer(t, s.clientWith(p.trusting(), http2), "a", "hello")
	})
}

func TestAtTheLimitAnIdleConnectionMakesRoom(t *testing.T) {
	s := newSite(t)
	s.limits.connections = 1
	s.serve(oneSeat(startSeat(t, say("hello")).URL))
	idle := s.dial("")
	wantAnswer(t, s.client(), "a", "hello")
	if said := untilClosed(t, idle); said != "" {
		t.Errorf("got %q", said)
	}
}

func TestAFailedStartSaysWhyAndHoldsNothing(t *testing.T) {
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	s := newSite(t)
	s.save("config.yaml", strings.Replace(oneSeat("http://127.0.0.1:1"), "port: 0", "port: "+port, 1))
	if _, err := Start(Options{ConfigPath: s.path}); err == nil || !strings.Contains(err.Error(), "127.0.0.1:"+port+" is already in use") {
		t.Errorf("got %v", err)
	}
	check(taken.Close())

	t.Setenv("PROXYD_NODE", "not a name")
	if _, err := Start(Options{ConfigPath: s.path}); err == nil || !strings.Contains(err.Error(), "PROXYD_NODE") {
		t.Errorf("got %v", err)
	}
	t.Setenv("PROXYD_NODE", "east-1")
	if id := stream(s.start().client(), "a")().Header.Get("X-Sanctum-Request-Id"); !strings.HasPrefix(id, "east-1-") {
		t.Errorf("the request id is %q", id)
	}
	if got := s.health().Build.GitSHA; got != Build().GitSHA {
		t.Errorf("health has the commit %q", got)
	}
}

func TestNodeNames(t *testing.T) {
	for machine, want := range map[string]string{
		"Studio.local": "studio", "": "node", "日本": "node", "ip-10-0-0-7.internal": "ip-10-0-0", "-a_b": "a",
	} {
		name := deriveNode(machine, "/state", 4040)
		if !regexp.MustCompile("^" + want + "-[0-9a-f]{4}$").MatchString(name) {
			t.Errorf("%q gives %q", machine, name)
		}
		if name == deriveNode(machine, "/other", 4040) || name == deriveNode(machine, "/state", 4041) {
			t.Errorf("two daemons on %q share a name", machine)
		}
	}
}

func TestTheBuildIsStampedElseRecordedElseUnknown(t *testing.T) {
	recorded := &debug.BuildInfo{
		Main:     debug.Module{Version: "(devel)"},
		Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: "true"}},
	}
	for want, got := range map[console.Build]console.Build{
		{Version: "v1", GitSHA: "def"}:        describeBuild("v1", "def", recorded),
		{Version: "dev", GitSHA: "abc-dirty"}: describeBuild("", "", recorded),
		{Version: "dev", GitSHA: "unknown"}:   describeBuild("", "", nil),
	} {
		if got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
