package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

// An sdk holds one conversation through a vendor's own library. It asks for
// the model "main", offers the tool "peek", and never retries.
type sdk interface {
	// ask sends the history, then extends it with the reply and the result "42" for each call.
	ask(ctx context.Context, stream bool) (heard, error)
	// refusal returns the HTTP status and the message of the library's own error type, if err is one.
	refusal(err error) (status int, message string)
	models(ctx context.Context) ([]string, error)
}

// heard is a reply as the library reports it.
type heard struct {
	Text          string
	Calls         []string // name and arguments
	Input, Output int64    // cached input included
}

func newSDK(t *testing.T, d standin.Dialect, url string) sdk {
	t.Helper()
	switch d {
	case standin.Messages:
		return newAnthropicSDK(url)
	case standin.Chat:
		return newChatSDK(url)
	case standin.Responses:
		return newResponsesSDK(url)
	default:
		return newGoogleSDK(t, url)
	}
}

func wantRefusal(t *testing.T, library sdk, err error, status int, words string) {
	t.Helper()
	if got, message := library.refusal(err); got != status || !strings.Contains(message, words) {
		t.Errorf("want %d with %q, got %d with %q (%v)", status, words, got, message, err)
	}
}

func eachSDK(t *testing.T, test func(*testing.T, standin.Dialect)) {
	t.Helper()
	for _, d := range standin.Dialects() {
		t.Run("sdk="+string(d), func(t *testing.T) { test(t, d) })
	}
}

func eachPairing(t *testing.T, test func(t *testing.T, client, seat standin.Dialect, stream bool)) {
	t.Helper()
	eachSDK(t, func(t *testing.T, client standin.Dialect) {
		eachSeat(t, func(t *testing.T, seat standin.Dialect) {
			bothWays(t, func(t *testing.T, stream bool) { test(t, client, seat, stream) })
		})
	})
}

func runToolLoop(t *testing.T, client sdk, seat *standin.Seat, stream bool) {
	t.Helper()
	seat.Play(standin.Sequence(
		standin.Answer{
			Blocks: []standin.Block{
				standin.Reasoning("Two files.", "signed-1"), standin.Text("Let me look at <both> — now."),
				standin.Call("call_a", "peek", `{"path":"a"}`), standin.Call("call_b", "peek", `{"path":"ü"}`),
			},
			Usage: standin.Usage{Input: 10, CacheRead: 500, Output: 20},
		}.Script(),
		standin.Say(standin.Text("Both hold 42.")),
	))
	first, err := client.ask(t.Context(), stream)
	must(t, err)
	same(t, "first reply", first, heard{"Let me look at <both> — now.", []string{`peek{"path":"a"}`, `peek{"path":"ü"}`}, 510, 20})
	second, err := client.ask(t.Context(), stream)
	must(t, err)
	same(t, "second reply", second, heard{"Both hold 42.", nil, standin.DefaultInput, standin.DefaultOutput})
	same(t, "refusals", seat.Refusals(), nil)
	results := seat.Last().Blocks(standin.KindResult)
	if len(results) != 2 || !strings.Contains(results[0].Text, "42") || !strings.Contains(results[1].Text, "42") {
		t.Errorf("the seat got the results %+v", results)
	}
}

// The stand-ins judge everything else, so the vendors' libraries judge them.
func TestSDKsAcceptTheStandIns(t *testing.T) {
	eachSDK(t, func(t *testing.T, d standin.Dialect) {
		bothWays(t, func(t *testing.T, stream bool) {
			seat := harness.Seat(t, d, nil)
			client := newSDK(t, d, seat.URL)
			runToolLoop(t, client, seat, stream)
			seat.Play(standin.Status(http.StatusTooManyRequests, ""))
			_, err := client.ask(t.Context(), stream)
			wantRefusal(t, client, err, http.StatusTooManyRequests, "Too Many Requests")
		})
	})
}

func TestSDKsRunAToolLoop(t *testing.T) {
	eachPairing(t, func(t *testing.T, client, d standin.Dialect, stream bool) {
		seat := harness.Seat(t, d, nil)
		proxy := harness.Start(t, "models:\n"+harness.Model("main", seat))
		runToolLoop(t, newSDK(t, client, proxy.URL), seat, stream)
	})
}

func TestSDKsReadADivertedAnswer(t *testing.T) {
	eachPairing(t, func(t *testing.T, client, d standin.Dialect, stream bool) {
		full := harness.Seat(t, client, standin.ErrorIn200(http.StatusServiceUnavailable, "full"))
		spare := harness.Seat(t, d, standin.Say(standin.Reasoning("Easy.", "signed-1"), standin.Text("Here it is.")))
		proxy := harness.Start(t, "models:\n"+harness.Model("main", full)+harness.Model("spare", spare)+"fallbacks: {main: [spare]}")
		reply, err := newSDK(t, client, proxy.URL).ask(t.Context(), stream)
		must(t, err)
		banner, answer, _ := strings.Cut(reply.Text, "\n\n")
		if !strings.HasPrefix(banner, "[sanctum-proxy] ROUTE main → spare") || answer != "Here it is." {
			t.Errorf("got %q, want the banner and the answer", reply.Text)
		}
	})
}

func TestSDKsReadErrors(t *testing.T) {
	eachPairing(t, func(t *testing.T, client, d standin.Dialect, stream bool) {
		seat := harness.Seat(t, d, standin.Status(http.StatusTooManyRequests, "slow down"))
		proxy := harness.Start(t, "models:\n"+harness.Model("main", seat))
		library := newSDK(t, client, proxy.URL)
		_, err := library.ask(t.Context(), stream)
		want := "ALL SEATS FAILED requested=main"
		if client == d {
			want = "slow down"
		}
		wantRefusal(t, library, err, http.StatusTooManyRequests, want)
	})
}

func TestSDKsNoticeABrokenStream(t *testing.T) {
	half := standin.Say(standin.Text("The first half"))
	for name, script := range map[string]standin.Script{
		"unfinished": half.Unfinished(),
		"error":      half.ThenError(http.StatusInternalServerError, "fell over"),
	} {
		t.Run(name, func(t *testing.T) {
			eachSeat(t, func(t *testing.T, d standin.Dialect) {
				proxy := harness.Start(t, "models:\n"+harness.Model("main", harness.Seat(t, d, script)))
				eachSDK(t, func(t *testing.T, client standin.Dialect) {
					if reply, err := newSDK(t, client, proxy.URL).ask(t.Context(), true); !strings.Contains(fmt.Sprint(err), "cut short") {
						t.Errorf("want to hear that it was cut short, got %+v, %v", reply, err)
					}
				})
			})
		})
	}
}

func TestSDKsListModels(t *testing.T) {
	seat := harness.Seat(t, standin.Chat, standin.Say())
	proxy := harness.Start(t, "models:\n"+harness.Model("one", seat)+harness.Model("two", seat))
	eachSDK(t, func(t *testing.T, client standin.Dialect) {
		library := newSDK(t, client, proxy.URL)
		_, err := library.ask(t.Context(), false)
		wantRefusal(t, library, err, http.StatusNotFound, "one, two")
		names, err := library.models(t.Context())
		must(t, err)
		slices.Sort(names)
		same(t, "models", names, []string{"one", "two"})
	})
}
