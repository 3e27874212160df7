package seat_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"proxyd/internal/seat"
)

const direct, proxied = http.StatusOK, http.StatusAccepted

func answering(status int) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
}

// TestMain sets the proxy, since Go reads its variables only once.
func TestMain(m *testing.M) {
	proxy := answering(proxied)
	for name, value := range map[string]string{"HTTP_PROXY": proxy.URL, "http_proxy": proxy.URL, "NO_PROXY": "", "no_proxy": ""} {
		_ = os.Setenv(name, value)
	}
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent())
}

func TestAPrivateSeatBypassesTheEnvironmentsProxy(t *testing.T) {
	server := answering(direct)
	defer server.Close()
	// Go never proxies 127.0.0.1, and this is the same listener.
	base := strings.Replace(server.URL, "127.0.0.1", "0.0.0.0", 1)
	b := newBench(t, "", nil)
	for private, want := range map[bool]int{true: direct, false: proxied} {
		b.load(fmt.Sprintf("api_base: %q, private: %t", base, private))
		response, err := b.admit().Send(t.Context(), &seat.Call{Body: seat.Lend([][]byte{[]byte("{}")})})
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("private is %t: got %d, want %d", private, response.StatusCode, want)
		}
	}
}
