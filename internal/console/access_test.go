package console_test

import (
	"io/fs"
	"net/http"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// adminRoutes gives each with a body that it accepts.
func adminRoutes() map[string]string {
	return map[string]string{
		"GET /stats": "", "GET /metrics": "",
		"GET /ui/api/status": "", "GET /ui/api/requests": "", "GET /ui/api/traffic": "", "GET /ui/api/spend": "", "GET /ui/api/agents": "",
		"POST /ui/api/explain": `{"model":"free"}`, "POST /ui/api/end-cooldown": `{"seat":"paid"}`,
	}
}

func TestWithKeysOnlyAnAdminGetsIn(t *testing.T) {
	w := start(t, keyedAgents)
	statuses := func(route, body string) (list []int) {
		for _, key := range []string{"", "wrong", "temp-key-0123456789", "boss-key-0123456789"} {
			list = append(list, w.call(route, body, "x-sanctum-key", key, "x-sanctum-agent", "boss").status)
		}
		return list
	}
	for route, body := range adminRoutes() {
		same(t, route, statuses(route, body), []int{401, 401, 403, 200})
	}
	same(t, "a record", statuses("GET /ui/api/requests/node-1", ""), []int{401, 401, 403, 404})
	for _, route := range []string{"GET /health", "GET /ui", "GET /ui/", "GET /ui/static/main.js"} {
		same(t, route, statuses(route, ""), []int{200, 200, 200, 200})
	}
	same(t, "a scraper's bearer token", w.call("GET /metrics", "", "Authorization", "Bearer boss-key-0123456789").status, 200)
	same(t, "a key in the URL", w.call("GET /stats?key=boss-key-0123456789", "").status, 401)
	same(t, "/health for others", w.call("GET /health", "", "x-sanctum-key", "temp-key-0123456789").body, `{"status":"healthy"}`+"\n")
	if body := w.call("GET /ui/api/status", "", "x-sanctum-key", "boss-key-0123456789").body; strings.Contains(body, "-key-") {
		t.Errorf("a key is in the status: %s", body)
	}
}

func TestWithoutKeysOtherSitesAreKeptOut(t *testing.T) {
	w := start(t, "")
	routes := adminRoutes()
	routes["GET /health"], routes["GET /ui"] = "", ""
	for route, body := range routes {
		same(t, route, []int{
			w.call(route, body).status,
			w.call(route, body, "Origin", w.URL()).status,
			w.call(route, body, "Origin", "https://site.example").status,
			w.call(route, body, "Origin", "null").status,
			w.call(route, body, "Host", "site.example").status,
		}, []int{200, 200, 403, 403, 403})
	}
}

func TestNothingChangesByGetOrFromAnotherOrigin(t *testing.T) {
	w := start(t, "")
	w.cool()
	w.configure(keyedAgents)
	w.must(w.Reload())
	const body = `{"seat":"paid"}`
	boss := []string{"x-sanctum-key", "boss-key-0123456789"}
	for _, method := range []string{"GET", "HEAD", "OPTIONS"} {
		if a := w.call(method+" /ui/api/end-cooldown?seat=paid", body, boss...); a.status < 400 || a.header.Get("Access-Control-Allow-Origin") != "" {
			t.Errorf("%s: %d %v", method, a.status, a.header)
		}
	}
	for _, mark := range [][]string{{"Origin", "https://site.example"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}} {
		same(t, mark[1], w.call("POST /ui/api/end-cooldown", body, append(mark, boss...)...).status, http.StatusForbidden)
	}
	same(t, "the seat", decode[health](w, "GET /health", "", boss...).Seats["paid"].Healthy, false)
}

func TestEveryAnswerCarriesAStrictPolicy(t *testing.T) {
	w := start(t, "")
	routes := adminRoutes()
	routes["GET /ui"], routes["GET /ui/static/mark.svg"], routes["GET /ui/static/absent"], routes["GET /health"] = "", "", "", ""
	for route, body := range routes {
		header := w.call(route, body).header
		policy := header.Get("Content-Security-Policy")
		for _, directive := range []string{"default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
			if !strings.Contains(policy, directive) || regexp.MustCompile(`unsafe|\*|http|data:`).MatchString(policy) {
				t.Errorf("%s: the policy is %q", route, policy)
			}
		}
		same(t, route, []string{header.Get("X-Content-Type-Options"), header.Get("Cache-Control")}, []string{"nosniff", "no-store"})
	}
}

func TestThePageUsesAllItsFilesAndNoOthers(t *testing.T) {
	w := start(t, "")
	types := map[string]string{".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".html": "text/html"}
	reference := regexp.MustCompile(`(?:src=|href=|} from )"([^"#]+)"`)
	reached := map[string]bool{}
	var visit func(file string)
	visit = func(file string) {
		if reached[file] {
			return
		}
		reached[file] = true
		a := w.call("GET "+file, "")
		if a.status != http.StatusOK || !strings.HasPrefix(a.header.Get("Content-Type"), types[path.Ext(file)]) {
			t.Errorf("%s: %d %s", file, a.status, a.header.Get("Content-Type"))
		}
		for _, match := range reference.FindAllStringSubmatch(a.body, -1) {
			if path.IsAbs(match[1]) {
				visit(match[1])
			} else {
				visit(path.Join(path.Dir(file), match[1]))
			}
		}
	}
	visit("/ui/static/index.html")
	w.must(fs.WalkDir(os.DirFS("ui"), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !reached["/ui/static/"+file] {
			t.Errorf("nothing loads %s", file)
		}
		return err
	}))
	for _, file := range []string{"css", "..%2fpage.go", "%2e%2e/page.go"} {
		same(t, file, w.call("GET /ui/static/"+file, "").status, http.StatusNotFound)
	}
}
