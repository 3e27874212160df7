package proxy_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"proxyd/internal/proxy"
	"proxyd/internal/route"
	"proxyd/internal/standin"
)

const mib = 1 << 20

// cramped has room for one request of 2 MiB, and a little more.
func cramped() setup {
	return setup{limits: proxy.Limits{HeldBytes: 7 * mib, RoomTime: 300 * time.Millisecond}}
}

func TestRoomIsBoundedAndLetGoAtCommit(t *testing.T) {
	t.Parallel()
	r := cramped().start(t, ladder("$chat"))
	commit := make(chan struct{})
	r.a.Play(standin.Sequence(say("one").After(commit).HoldEnd(never()), say("two")))
	responses := make(chan *http.Response, 1)
	go func() { responses <- r.open(r.chat, streamed(standin.Prompt("a", tokens(mib/2)), true)) }()
	r.arrival(r.a, 1)
	must(t, r.proxy.Overloaded())

	got := r.post(r.chat, chatPath, padded(2*mib)).wantError(http.StatusServiceUnavailable, "proxyd is holding too many large requests")
	equal(t, "Retry-After", got.Header.Get("Retry-After"), "1")
	r.ask().wantSeated("a", "")

	close(commit)
	receive(t, responses)
	for range 3 {
		r.post(r.chat, chatPath, padded(2*mib)).wantSeated("a", "")
		r.post(r.chat, chatPath, "!"+padded(2*mib)).wantError(http.StatusBadRequest, "")
	}
}

func TestADeclaredLengthTakesNoRoom(t *testing.T) {
	t.Parallel()
	r := cramped().start(t, ladder("$chat"))
	for range 20 {
		r.beginRequest(60*mib, "{")
	}
	r.post(r.chat, chatPath, padded(2*mib)).wantSeated("a", "")
	must(t, r.proxy.Overloaded())
}

func TestAStalledUploadGivesWay(t *testing.T) {
	t.Parallel()
	r := cramped().start(t, ladder("$chat"))
	stalled := r.beginRequest(2*mib, padded(2*mib-1))
	for began := time.Now(); r.proxy.Overloaded() == nil && time.Since(began) < patience; { // until it has been read, and is in the way
		r.post(r.chat, chatPath, padded(2*mib))
	}
	r.post(r.chat, chatPath, padded(2*mib)).wantSeated("a", "")
	r.replyOn(stalled).wantError(http.StatusServiceUnavailable, "proxyd is holding")
}

func TestARequestThatCanNeverFitIs413(t *testing.T) {
	t.Parallel()
	r := cramped().start(t, ladder("$chat"))
	r.post(r.chat, chatPath, `{"x":[`+strings.Repeat("{},", 300_000)+"{}]}").wantError(http.StatusRequestEntityTooLarge, "the request has so many JSON values")
}

func TestAReplyWithoutRoomIsNotTheSeatsFault(t *testing.T) {
	t.Parallel()
	r := cramped().start(t, ladder(endless(t, "application/json", `{"id":"`, "x")+priced))
	for range 4 {
		got := r.ask().wantError(http.StatusBadGateway, "the answer needs more memory")
		equal(t, "outcome", got.record.Outcome, route.Failed)
	}
	equal(t, "healthy", r.health("a").Healthy, true)
	equal(t, "error rate", r.health("a").ErrorRatePct, 0)
}

func zstdPacked(t *testing.T, text []byte, window int) string {
	var packed strings.Builder
	w, err := zstd.NewWriter(&packed, zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1))
	must(t, err)
	_, _ = w.Write(text)
	must(t, w.Close())
	return packed.String()
}

func TestCompressedBodiesCountByTheirDecodedSize(t *testing.T) {
	t.Parallel()
	const limit = 300_000
	r := setup{limits: proxy.Limits{BodyBytes: limit}}.start(t, ladder("$messages"))
	for encoding, pack := range map[string]func(string) string{
		"GZip": func(text string) string { return gzipped(t, []byte(text)) },
		"zstd": func(text string) string { return zstdPacked(t, []byte(text), mib) },
	} {
		c, whole := r.chat.With("Content-Encoding", encoding), pack(padded(limit))
		r.post(c, chatPath, whole).wantSeated("a", "")
		equal(t, "the seat's encoding", r.a.Last().Header.Get("Content-Encoding"), "")
		r.post(c, chatPath, pack(padded(limit+1))).wantError(http.StatusRequestEntityTooLarge, "the request's body is over")
		for _, broken := range []string{whole[:len(whole)-2], whole + "more", padded(1000)} {
			r.post(c, chatPath, broken).wantError(http.StatusBadRequest, "the request's body is not whole")
		}
	}
	r.post(r.chat.With("Content-Encoding", "zstd"), chatPath, zstdPacked(t, []byte(padded(limit)), 16*mib)).wantError(http.StatusBadRequest, "the request's body needs a zstd window")
	r.post(r.chat.With("Content-Encoding", "br"), chatPath, padded(1000)).wantError(http.StatusUnsupportedMediaType, "proxyd takes")
	r.wantDials(2)
}

func TestAClientThatSendsAllBeforeItReadsSeesItsRefusal(t *testing.T) {
	t.Parallel()
	r := setup{limits: proxy.Limits{BodyBytes: mib}}.start(t, ladder("$chat"))
	r.replyOn(r.beginRequest(20*mib, padded(20*mib))).wantError(http.StatusRequestEntityTooLarge, "the request's body is over")
}

func TestTheRateIsCheckedBeforeTheBodyComes(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat")+"agents: {default: {requests_per_minute: 1}}")
	r.ask().wantSeated("a", "")
	r.replyOn(r.beginRequest(1000, "")).wantError(http.StatusTooManyRequests, "proxyd allows the agent")
}

func TestAClientThatHalfClosesGetsAnError(t *testing.T) {
	t.Parallel()
	for _, stream := range []bool{false, true} {
		r := start(t, ladder("$chat"))
		r.a.Play(say("one").HoldEnd(never()))
		_, body := standin.Chat.Encode(streamed(hello(), stream))
		conn := r.beginRequest(len(body), string(body))
		r.arrival(r.a, 1)
		must(t, conn.(*net.TCPConn).CloseWrite())
		raw, err := io.ReadAll(conn)
		must(t, err)
		contains(t, string(raw), "the client closed its side")
		equal(t, fmt.Sprint("status with stream=", stream), r.awaitOutcome(route.Cancelled).Status, 499)
	}
}
