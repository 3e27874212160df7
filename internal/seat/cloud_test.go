package seat_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/seat"
)

// onCloud makes the bench's seat one of a cloud's, at the same address.
func (b *bench) onCloud(provider, auth string) {
	b.t.Helper()
	var err error
	text := fmt.Sprintf(`models: [{name: a, provider: %s, auth: %s, api_model: claude-opus-5-6, api_base: "%s/v1/projects/p/locations/global"}]`, provider, auth, b.target.Seat.BaseURL)
	if b.config, err = config.Parse("config.yaml", []byte(text)); err == nil {
		err = b.Apply(b.config)
	}
	if err != nil {
		b.t.Fatal(err)
	}
	b.target = config.SeatModel{Seat: b.config.Seats[0], Model: b.config.Seats[0].Model}
}

// onlyAWS leaves the machine no AWS settings but these.
func onlyAWS(t *testing.T, pairs ...string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	absent := filepath.Join(t.TempDir(), "absent")
	for _, pair := range append(pairs, "AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+absent, "AWS_SHARED_CREDENTIALS_FILE="+absent) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// signatureOf works out a request's SigV4 signature as its server would.
func signatureOf(r *http.Request, body, secret, scope, signed string) string {
	canonical := r.Method + "\n" + r.URL.EscapedPath() + "\n" + r.URL.RawQuery + "\n"
	r.Header.Set("Host", r.Host)
	for name := range strings.SplitSeq(signed, ";") {
		canonical += name + ":" + r.Header.Get(name) + "\n"
	}
	canonical += fmt.Sprintf("\n%s\n%x", signed, sha256.Sum256([]byte(body)))
	text := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))
	key := []byte("AWS4" + secret)
	for _, part := range append(strings.Split(scope, "/"), text) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", key)
}

func TestAWSSignsTheRequestWithItsBody(t *testing.T) {
	onlyAWS(t, "AWS_ACCESS_KEY_ID=DUMMYID", "AWS_SECRET_ACCESS_KEY=dummy-secret", "AWS_SESSION_TOKEN=dummy-session", "AWS_REGION=eu-north-1")
	b, got := recording(t, "")
	b.onCloud("bedrock", "aws")
	permit := b.admit()
	if _, err := b.send(permit, callWith(nil, `{"a":1}`)); err != nil {
		t.Fatal(err)
	}
	r := <-got
	const scope, signed = "20010909/eu-north-1/bedrock-mantle/aws4_request", "anthropic-version;content-length;content-type;host;x-amz-content-sha256;x-amz-date;x-amz-security-token"
	same(t, "authorization", r.Header.Get("Authorization"),
		"AWS4-HMAC-SHA256 Credential=DUMMYID/"+scope+", SignedHeaders="+signed+", Signature="+signatureOf(r, `{"a":1}`, "dummy-secret", scope, signed))
	same(t, "redacted", permit.Redact("dummy-session"), "[redacted]")
}

func TestAWSWithNoCredentialsIsNoKey(t *testing.T) {
	onlyAWS(t)
	b := newBench(t, "", nil)
	b.onCloud("bedrock", "aws")
	same(t, "before any attempt", b.state().KeyProblem, "")
	b.wantSkip("no_key")
	if problem := b.health().KeyProblem; !strings.HasPrefix(problem, "auth: aws found no") {
		t.Error(problem)
	}
}

func TestAnAWSHostNamesItsServiceAndRegion(t *testing.T) {
	for host, want := range map[string]string{
		"bedrock-mantle.us-west-2.api.aws":                           "bedrock-mantle us-west-2",
		"bedrock-runtime-fips.us-gov-west-1.amazonaws.com":           "bedrock us-gov-west-1",
		"vpce-1-a.bedrock-runtime.eu-west-1.vpce.amazonaws.com:8443": "bedrock eu-west-1",
		"bedrock-mantle.example.com":                                 "bedrock-mantle ",
	} {
		service, region := seat.AWSScope(host)
		same(t, host, service+" "+region, want)
	}
}

func TestGoogleTokensAreKeptAndRenewed(t *testing.T) {
	var issued atomic.Int32
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if issued.Load() >= 2 {
			http.Error(w, "dummy-refresh is revoked", http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"access_token":"token-%d","expires_in":120}`, issued.Add(1))
	}))
	defer tokens.Close()
	path := filepath.Join(t.TempDir(), "credentials.json")
	text := fmt.Sprintf(`{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"dummy-refresh","token_uri":%q}`, tokens.URL)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	b, got := recording(t, "")
	b.onCloud("vertex", "google")
	b.now = time.Now()
	same(t, "tokens at the start", issued.Load(), 0)
	for _, want := range []string{"token-1", "token-1", "token-2"} {
		if _, err := b.send(b.admit(), callWith(nil, "{}")); err != nil {
			t.Fatal(err)
		}
		same(t, "authorization", (<-got).Header.Get("Authorization"), "Bearer "+want)
		b.skip(50 * time.Second)
	}
	b.wantSkip("no_key")
	if problem := b.state().KeyProblem; !strings.Contains(problem, "refused a token") || strings.Contains(problem, "dummy") {
		t.Error(problem)
	}
}
