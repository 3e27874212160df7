package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

// nginxConfig retires each connection after 25 requests. Its verbs take the port, any protocol, and the seat's URL.
const nginxConfig = `daemon off; master_process off; pid pid; error_log stderr;
events {}
http {
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {
    listen 127.0.0.1:%d ssl %s;
    ssl_certificate cert.pem; ssl_certificate_key key.pem;
    keepalive_requests 25; client_max_body_size 1m; %s
    location / { proxy_pass %s; proxy_buffering off; }
  }
}`

// behindNginx starts a proxyd whose seat "front" is the stand-in behind nginx, with a spare.
func behindNginx(t *testing.T, seat *standin.Seat, protocol, directives, keys string) *harness.Proxy {
	t.Helper()
	program, dir, port := harness.Program(t, "nginx"), t.TempDir(), harness.FreePort(t)
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	harness.WriteFile(t, filepath.Join(dir, "key.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	harness.WriteFile(t, filepath.Join(dir, "cert.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	harness.WriteFile(t, filepath.Join(dir, "nginx.conf"), fmt.Sprintf(nginxConfig, port, protocol, directives, seat.URL))
	harness.Serve(t, exec.Command(program, "-p", dir, "-c", "nginx.conf", "-e", "stderr"), port)

	spare := harness.Seat(t, standin.Chat, standin.Say(standin.Text("spare")))
	proxy := harness.Prepare(t, fmt.Sprintf(`models:
  - {name: front, provider: local, api_base: "https://127.0.0.1:%d", %s}
  - {name: spare, provider: local, api_base: %q}
fallbacks: {front: [spare]}`, port, keys, spare.URL))
	serve := proxy.Command("serve")
	serve.Env = append(serve.Env, "SSL_CERT_FILE="+filepath.Join(dir, "cert.pem"))
	proxy.Server = harness.Serve(t, serve, proxy.Port)
	return proxy
}

func TestNginxRetiringHTTP2ConnectionsDivertsAndRepeatsNothing(t *testing.T) {
	seat := harness.Seat(t, standin.Chat, standin.Say(standin.Text("hello")))
	client := behindNginx(t, seat, "http2", "", "host_tools: true").Client(standin.Messages)
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			for range 25 {
				reply, err := client.Send(t.Context(), standin.Prompt("front", strings.Repeat("word ", 4000)))
				if err != nil {
					t.Error(err)
					return
				}
				same(t, "why it was diverted", reply.Header.Get("X-Sanctum-Route-Why"), "")
			}
		})
	}
	all.Wait()
	same(t, "requests that the seat got", seat.Count(), 500)
}

func TestNginxRefusingAnUploadIsA413AndCoolsNothing(t *testing.T) {
	for protocol, directives := range map[string]string{"http2": "", "": "lingering_close off;"} {
		client := behindNginx(t, harness.Seat(t, standin.Chat, standin.Say(standin.Text("hello"))), protocol, directives, "").Client(standin.Chat)
		for range 4 {
			reply, err := client.Send(t.Context(), standin.Prompt("front", strings.Repeat("word ", 1<<20)))
			must(t, err)
			same(t, "why it was diverted", reply.Header.Get("X-Sanctum-Route-Why"), "front=http_413")
		}
		reply, err := client.Send(t.Context(), standin.Prompt("front", "hi"))
		must(t, err)
		same(t, "the next seat", reply.Header.Get("X-Sanctum-Seated"), "front")
	}
}
