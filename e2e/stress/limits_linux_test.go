package stress_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"testing"
	"time"

	"proxyd/internal/standin"
)

const promptStart = `{"model":"odd","max_tokens":100,"messages":[{"role":"user","content":`

func neverDialled(t *testing.T) http.HandlerFunc {
	return func(http.ResponseWriter, *http.Request) { t.Error("a seat was dialled") }
}

func TestAHeaderThatNeverEnds(t *testing.T) {
	c := startCapped(t, 64*mib, neverDialled(t))
	var slow sync.WaitGroup
	for range 200 {
		slow.Go(func() {
			reply := c.send("X-Slow: ", func(w io.Writer) {
				for err := error(nil); err == nil; time.Sleep(200 * time.Millisecond) {
					_, err = io.WriteString(w, "a")
				}
			})
			if reply.ReadErr == nil && reply.Status != http.StatusBadRequest {
				t.Errorf("a slow header got %d, and not a closed connection", reply.Status)
			}
		})
	}
	if reply := c.send("X-Long: ", func(w io.Writer) { forever(w, "a") }); reply.Status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("a long header got %d %s", reply.Status, reply.Error)
	}
	c.stillServes()
	slow.Wait()
}

func TestABodyThatIsTooLarge(t *testing.T) {
	c := startCapped(t, 256*mib, neverDialled(t))
	c.wantRefusal(c.send("Content-Length: 1000000000000\r\n\r\n", func(w io.Writer) { forever(w, " ") }), 413, "64 MiB")
	c.wantRefusal(c.send("Transfer-Encoding: chunked\r\n\r\n", func(w io.Writer) { forever(httputil.NewChunkedWriter(w), " ") }), 413, "64 MiB")
}

func TestABodyThatIsTooDeep(t *testing.T) {
	c := startCapped(t, 256*mib, neverDialled(t))
	for _, level := range []string{"[", `{"a":`} {
		c.wantRefusal(c.post("", []byte(promptStart+strings.Repeat(level, 60*mib/len(level)))), 400, "nested more than 256 deep")
	}
}

func TestABodyOfTooManyValues(t *testing.T) {
	c := startCapped(t, 512*mib, neverDialled(t))
	c.wantRefusal(c.post("", []byte(promptStart+"["+strings.Repeat("{},", 20*mib)+"{}]}]}")), 400, "JSON values")
}

// bomb is a gigabyte of JSON string in a megabyte of gzip.
func bomb(start string) []byte {
	member := func(text string) []byte {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = io.WriteString(w, text) // a buffer takes anything
		_ = w.Close()
		return packed.Bytes()
	}
	return append(member(start), bytes.Repeat(member(strings.Repeat("a", mib)), 1024)...)
}

func TestACompressedBombFromAClient(t *testing.T) {
	c := startCapped(t, 256*mib, neverDialled(t))
	c.wantRefusal(c.post("Content-Encoding: gzip\r\n", bomb(promptStart+`"`)), 413, "64 MiB")
}

const chunkStart = `data: {"choices":[{"index":0,"delta":{"content":"`

func TestACompressedBombFromASeat(t *testing.T) {
	c := startCapped(t, 64*mib, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(bomb(chunkStart))
	})
	c.wantFallback(false, "odd=bad_reply")
	c.wantFallback(true, "odd=bad_reply")
}

func (c *capped) askOdd(stream bool) *standin.Reply {
	conversation := standin.Prompt("odd", "Go on.")
	conversation.Stream = stream
	_, body := standin.Messages.Encode(conversation)
	return c.post("", body)
}

func (c *capped) wantFallback(stream bool, why string) {
	c.t.Helper()
	reply := c.askOdd(stream)
	if got := reply.Header.Get("X-Sanctum-Route-Why"); reply.Err() != nil || reply.Text() != soundAnswer || !strings.HasPrefix(got, why) {
		c.t.Errorf("want the next seat's answer after %s, got %.100q after %q: %v", why, reply.Text(), got, reply.Err())
	}
}

func endless(status int, contentType, start, again string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, start)
		forever(w, again)
	}
}

func TestASeatThatNeverStops(t *testing.T) {
	const events = "text/event-stream"
	for name, test := range map[string]struct {
		seat   http.HandlerFunc
		stream bool
		why    string
	}{
		"line":                    {endless(200, events, chunkStart, "a"), true, "odd=bad_reply"},
		"comments":                {endless(200, events, "", ": "+strings.Repeat("a", 1000)+"\n\n"), true, "odd=bad_reply"},
		"body":                    {endless(200, "application/json", `{"id":"`, "a"), false, "odd=bad_reply"},
		"error":                   {endless(500, "application/json", `{"error":"`, "a"), false, "odd=http_500"},
		"stream for a whole body": {endless(200, events, "", chunkStart+`a"}}]}`+"\n\n"), false, "odd=bad_reply"},
	} {
		t.Run(name, func(t *testing.T) { startCapped(t, 512*mib, test.seat).wantFallback(test.stream, test.why) })
	}
}

func TestAnEndlessLineAfterCommit(t *testing.T) {
	c := startCapped(t, 256*mib, endless(200, "text/event-stream", chunkStart+`So far"}}]}`+"\n\n"+chunkStart, "a"))
	if reply := c.askOdd(true); reply.Text() != "So far" || reply.Ended || !strings.Contains(reply.Error, "cut short") {
		t.Errorf("want the start and an error event, got %.500s", reply.Raw)
	}
}

// processCap holds whatever callers and seats send.
const processCap = 1536 * mib

func TestManyEndlessRepliesAtOnce(t *testing.T) {
	c := startCapped(t, processCap, endless(200, "application/json", `{"id":"`, "a"))
	var callers sync.WaitGroup
	for range 40 {
		callers.Go(func() {
			if reply := c.askOdd(false); reply.Text() != soundAnswer {
				c.wantRefusal(reply, 503, "too many large requests")
			}
		})
	}
	callers.Wait()
}

func TestOneRequestTakesMemoryInProportion(t *testing.T) {
	const times, constant = 20, 128 * mib
	for name, body := range map[string]string{
		"one text":      promptStart + `"` + strings.Repeat("a", 60*mib) + `"}]}`,
		"empty parts":   promptStart + "[" + strings.Repeat("{},", 2*mib) + "{}]}]}",
		"tiny parts":    promptStart + "[" + strings.Repeat(`{"type":"text","text":"a"},`, 80_000) + "{}]}]}",
		"tiny messages": promptStart + `"a"},` + strings.Repeat(turns, 45_000) + `{"role":"user","content":"a"}]}`,
		"tiny tools":    promptStart + `"a"}],"tools":[` + strings.Repeat(`{"name":"t"},`, 50_000) + `{"name":"t"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			c := startCapped(t, min(times*len(body)+constant, processCap), func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				sayReadIt(w)
			})
			reply := c.post("", []byte(body))
			if t.Logf("%d KiB got %d", len(body)>>10, reply.Status); reply.Text() != "Read it." && (name == "one text" || reply.Status/100 != 4) {
				t.Errorf("got %d %.300s", reply.Status, reply.Error)
			}
		})
	}
}

func sayReadIt(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(standin.Say(standin.Text("Read it.")).Bytes(standin.Chat, standin.Conversation{}))
}

const turns = `{"role":"assistant","content":"a"},{"role":"user","content":"a"},`

func TestManyLargeBodiesAtOnce(t *testing.T) {
	flood(t, prompt("odd", strings.Repeat("a", 60_000_000)))
}

// Each value of a body takes more memory to index and translate than it took to send.
func TestManyBodiesOfTinyMessagesAtOnce(t *testing.T) {
	flood(t, []byte(promptStart+`"a"},`+strings.Repeat(turns, 30_000)+`{"role":"user","content":"a"}]}`))
}

// flood has the seat hold its answers until each request has either reached it or been refused.
func flood(t *testing.T, body []byte) {
	const requests = 40
	placed, release := make(chan struct{}, 2*requests), make(chan struct{})
	c := startCapped(t, processCap, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		placed <- struct{}{}
		<-release
		sayReadIt(w)
	})
	replies := make(chan *standin.Reply, requests)
	for range requests {
		go func() {
			replies <- c.post("", body)
			placed <- struct{}{}
		}()
	}
	for range requests {
		<-placed
	}
	c.stillServes()
	close(release)

	answered := 0
	for n := 0; n < requests && !t.Failed(); n++ {
		if reply := <-replies; reply.Err() == nil && reply.Text() == "Read it." {
			answered++
		} else {
			c.wantRefusal(reply, 503, "too many large requests")
		}
	}
	if answered == 0 || answered == requests {
		t.Errorf("%d of %d were answered: want some, and the rest refused", answered, requests)
	}
	if err := c.post("", body).Err(); err != nil {
		t.Errorf("once they had ended, another got: %v", err)
	}
	t.Logf("%d of %d were answered", answered, requests)
}
