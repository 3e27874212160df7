package stress_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

const (
	mib = 1 << 20
	// timeCap is for a whole case. It is there to end a hang, and not to judge speed.
	timeCap = 2 * time.Minute
)

// capped is a daemon that is killed if it passes its caps, and must still serve when its test ends.
// Its seat "odd" falls back to "sound", which answers.
type capped struct {
	*harness.Proxy
	t *testing.T
}

const soundAnswer = "All is well."

func startCapped(t *testing.T, memoryCap int, odd http.HandlerFunc) *capped {
	t.Parallel()
	server := httptest.NewServer(odd)
	t.Cleanup(server.Close)
	sound := harness.Seat(t, standin.Chat, standin.Say(standin.Text(soundAnswer)))
	c := &capped{t: t}
	c.Proxy = harness.Start(t, "banner: false\nfallbacks: {odd: [sound]}\nmodels:\n"+harness.Model("sound", sound)+
		fmt.Sprintf("  - {name: odd, provider: local, api_base: %q, mend: false}\n", server.URL))

	over := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() { c.watch(memoryCap, over) })
	t.Cleanup(func() {
		c.stillServes()
		close(over)
		watcher.Wait()
		t.Logf("peak memory: %d MiB", c.peak()/mib)
	})
	return c
}

func (c *capped) watch(memoryCap int, over <-chan struct{}) {
	began := time.Now()
	for last := false; !last; {
		select {
		case <-over:
			last = true
		case <-time.After(10 * time.Millisecond):
		}
		if peak := c.peak(); peak > memoryCap || time.Since(began) > timeCap {
			c.t.Errorf("killed at %d MiB after %s: the caps are %d MiB and %s", peak/mib, time.Since(began), memoryCap/mib, timeCap)
			c.Kill()
			return
		}
	}
}

// peak is the most memory that the process has had resident, or 0 if it has ended.
func (c *capped) peak() (bytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.PID()))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &bytes)
	return bytes << 10
}

func (c *capped) stillServes() {
	reply := c.post("", prompt("sound", "Are you there?"))
	if reply.Err() != nil || reply.Text() != soundAnswer {
		c.t.Errorf("the daemon no longer serves: %v", reply.Err())
	}
}

func prompt(model, text string) []byte {
	_, body := standin.Messages.Encode(standin.Prompt(model, text))
	return body
}

func (c *capped) post(headers string, body []byte) *standin.Reply {
	return c.send(fmt.Sprintf("%sContent-Length: %d\r\n\r\n", headers, len(body)), func(w io.Writer) { _, _ = w.Write(body) })
}

// send makes a Messages request by hand, and reads the reply while the rest is being written, since a refusal may come first.
func (c *capped) send(headers string, rest func(io.Writer)) *standin.Reply {
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.URL, "http://"))
	if err != nil {
		return &standin.Reply{Error: err.Error(), ReadErr: err}
	}
	var writer sync.WaitGroup
	defer writer.Wait()
	defer conn.Close()
	writer.Go(func() {
		_, _ = io.WriteString(conn, "POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"+headers)
		rest(conn)
	})
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return &standin.Reply{Error: err.Error(), ReadErr: err}
	}
	return standin.Messages.Read(response)
}

func (c *capped) wantRefusal(reply *standin.Reply, status int, words string) {
	c.t.Helper()
	if reply.Status != status || !strings.Contains(reply.Error, words) || len(reply.Violations) > 0 {
		c.t.Errorf("want %d and %q, got %d %.300q %v", status, words, reply.Status, reply.Error, reply.Violations)
	}
}

// forever writes the text again and again, until the other end has had enough.
func forever(w io.Writer, text string) {
	for block := []byte(strings.Repeat(text, 64<<10/len(text)+1)); ; {
		if _, err := w.Write(block); err != nil {
			return
		}
	}
}
