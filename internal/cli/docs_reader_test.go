package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"proxyd/internal/config"
	"proxyd/internal/daemon"
	"proxyd/internal/launch"
	"proxyd/internal/standin"
)

// guideReader types a guide's commands, in an empty home. It has just enough of a shell, curl and Claude Code for them.
// Every server that a guide names is a stand-in: llama.cpp on 8080, nothing on 8099, a Claude subscription
// at its limit, any other provider, and any webhook.
type guideReader struct {
	t                *testing.T
	config           string
	claude, provider string            // the URLs of stand-ins
	real             map[string]string // for an address or path in a guide, the one in this test
	port             int               // the running daemon's, or 0
	exit             int               // the status of the last proxyd command
}

func newGuideReader(t *testing.T) *guideReader {
	t.Helper()
	home := t.TempDir()
	t.Chdir(home)
	withoutProviderKeys(t)
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "SANCTUM_PROXY_CONFIG": "", "PROXYD_NODE": "laptop-6a4b", launch.KeyVariable: ""} {
		t.Setenv(name, value)
	}
	serve := func(h http.Handler) string {
		server := httptest.NewServer(h)
		t.Cleanup(server.Close)
		return server.URL
	}
	spent := standin.Status(http.StatusTooManyRequests, "").Header("anthropic-ratelimit-unified-status", "rejected").
		Header("anthropic-ratelimit-unified-reset", strconv.FormatInt(time.Now().Add(150*time.Minute).Unix(), 10))
	llama := http.NewServeMux()
	llama.Handle("/", standin.New(standin.Chat, standin.Func(helpfulModel)))
	for path, answer := range map[string]string{
		"/v1/models": `{"data":[{"id":"your-model.gguf","owned_by":"llamacpp"}]}`,
		"/props":     `{"default_generation_settings":{"n_ctx":65536}}`,
	} {
		llama.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) })
	}
	r := &guideReader{
		t: t, config: filepath.Join(home, ".sanctum", "sanctum-proxy", "config.yaml"),
		claude:   serve(standin.New(standin.Messages, spent)),
		provider: serve(standin.New(standin.Chat, standin.Func(helpfulModel))),
		real: map[string]string{
			"/home/you":      home,
			"localhost:8080": strings.TrimPrefix(serve(llama), "http://"),
			"https://hooks.slack.com/services/your-hook": serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})),
		},
	}
	down := httptest.NewServer(nil)
	r.real["localhost:8099"] = down.Listener.Addr().String()
	down.Close()
	return r
}

// helpfulModel greets, and does what a probe asks.
func helpfulModel(r *standin.Request) standin.Script {
	if results := r.Blocks(standin.KindResult); len(results) > 0 {
		return standin.Say(standin.Text(results[0].Text))
	}
	if len(r.Tools) == 1 {
		return standin.Say(standin.Call("call_1", r.Tools[0].Name, "{}"))
	}
	return standin.Say(standin.Text("Hello!"))
}

func (r *guideReader) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *guideReader) toTest(text string) string {
	for shown, actual := range r.real {
		text = strings.ReplaceAll(text, shown, actual)
	}
	return text
}

func (r *guideReader) save(name, text string) {
	path := cmp.Or(name, r.config)
	r.must(os.MkdirAll(filepath.Dir(path), 0o700))
	r.must(os.WriteFile(path, []byte(r.toTest(text)), 0o600))
}

// check runs a command, and compares what it prints with the transcript. Records and spend reach the disk
// a moment after a reply, which a person does not notice, so a command that only reads them is given time.
func (r *guideReader) check(command, transcript string) (printed string, ok bool) {
	onlyReads := regexp.MustCompile(`^proxyd (status|spend|why)\b`).MatchString(command)
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		r.exit = 0
		printed = r.run(command)
		if ok = r.exit == 0 && shows(transcript, printed); ok || !onlyReads || time.Now().After(deadline) {
			break
		}
	}
	if r.exit != 0 {
		r.t.Fatalf("$ %sexited %d:\n%s", command, r.exit, printed)
	}
	return printed, ok
}

// run returns what a command prints, with the guide's addresses in place of the test's.
func (r *guideReader) run(command string) string {
	printed := r.do(r.toTest(strings.TrimSpace(command)))
	for shown, actual := range r.real {
		printed = strings.ReplaceAll(printed, actual, shown)
	}
	printed = strings.ReplaceAll(printed, string(filepath.Separator), "/")
	if printed = strings.TrimRight(printed, "\n"); printed != "" {
		printed += "\n"
	}
	return printed
}

func (r *guideReader) do(command string) string {
	if assignment, ok := strings.CutPrefix(command, "export "); ok {
		name, value, _ := strings.Cut(assignment, "=")
		if inner, ok := strings.CutPrefix(value, "$(proxyd "); ok {
			var out strings.Builder
			r.proxyd(shellWords(strings.TrimSuffix(inner, ")")), &out, io.Discard)
			value = strings.TrimSpace(out.String())
		}
		r.t.Setenv(name, value)
		return ""
	}
	switch words := shellWords(command); {
	case strings.HasPrefix(command, "proxyd serve"):
		r.serve()
		return ""
	case strings.HasPrefix(command, "proxyd run claude"):
		return r.claudeCode(words)
	case words[0] == "proxyd":
		var out strings.Builder
		r.proxyd(words[1:], &out, &out)
		return out.String()
	case words[0] == "curl":
		return r.curl(words[1:])
	case words[0] == "echo":
		return strings.Join(words[1:], " ")
	case words[0] == "cat":
		text, err := os.ReadFile(strings.Replace(words[1], "~", r.real["/home/you"], 1))
		r.must(err)
		return string(text)
	}
	r.t.Fatalf("this test cannot run %q", command)
	return ""
}

func shellWords(command string) []string {
	words := regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`).FindAllString(command, -1)
	for i, word := range words {
		if word[0] == '\'' {
			words[i] = strings.Trim(word, "'")
		} else {
			words[i] = os.ExpandEnv(strings.Trim(word, `"`))
		}
	}
	return words
}

func (r *guideReader) proxyd(args []string, stdout, stderr io.Writer) {
	// These send requests, so they need the daemon's port or the stand-ins' addresses.
	if args[0] == "status" || args[0] == "why" || args[0] == "probe" {
		args = append(args, "--config", r.redirected("asked.yaml"))
	}
	r.exit = Run(r.t.Context(), args, stdout, stderr)
}

// redirected saves a copy of the config that has every hosted seat at a stand-in, and the daemon's port.
func (r *guideReader) redirected(name string) (path string) {
	cfg, err := config.Load(r.config)
	r.must(err)
	text, err := os.ReadFile(r.config)
	r.must(err)
	var file struct {
		Models []map[string]any `yaml:"models"`
		Rest   map[string]any   `yaml:",inline"`
	}
	r.must(yaml.Unmarshal(text, &file))
	for i, seat := range file.Models {
		switch {
		case cfg.Seats[i].BaseURL.Hostname() == "127.0.0.1":
		case seat["provider"] == "anthropic":
			seat["api_base"], seat["forward_auth"] = r.claude, true
		default:
			seat["api_base"], seat["api_key_env"] = r.provider, strings.ToUpper(cfg.Seats[i].Provider)+"_API_KEY"
		}
	}
	text, err = yaml.Marshal(file)
	r.must(err)
	path = filepath.Join(filepath.Dir(r.config), name)
	r.save(path, fmt.Sprintf("%sport: %d\n", text, r.port))
	return path
}

func (r *guideReader) serve() {
	d, err := daemon.Start(daemon.Options{ConfigPath: r.redirected("served.yaml")})
	r.must(err)
	r.t.Cleanup(func() { r.must(d.Shutdown(context.WithoutCancel(r.t.Context()))) })
	r.real["http://127.0.0.1:4040"] = d.URL()
	r.port, err = strconv.Atoi(d.URL()[strings.LastIndex(d.URL(), ":")+1:])
	r.must(err)
}

// claudeCode is `claude -p PROMPT` on a subscription. The tests in e2e/ start the real one through `proxyd run`.
func (r *guideReader) claudeCode(words []string) string {
	prompt := standin.Prompt("claude-opus-5-5", words[len(words)-1])
	if at := slices.Index(words, "--model"); at > 0 {
		prompt.Model = words[at+1]
	}
	prompt.Stream, prompt.Tools = true, standin.Tools("Bash", "Read")
	client := standin.Client{Dialect: standin.Messages, URL: r.real["http://127.0.0.1:4040"]}.
		With("User-Agent", "claude-cli/2.1.358").With("Authorization", "Bearer a-login").With("Anthropic-Beta", "oauth-2025-04-20")
	reply, err := client.Send(r.t.Context(), prompt)
	r.must(err)
	r.must(reply.Err())
	return reply.Text()
}

// curl takes -s or -si, the URL, and then -H and -d.
func (r *guideReader) curl(args []string) string {
	if r.port == 0 || !strings.HasPrefix(args[1], r.real["http://127.0.0.1:4040"]+"/") {
		r.t.Fatalf("%s is not the guide's own daemon", args[1])
	}
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, args[1], strings.NewReader(args[slices.Index(args, "-d")+1]))
	r.must(err)
	request.Header = http.Header{"User-Agent": {"curl/8"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	for i, arg := range args {
		if arg == "-H" {
			name, value, _ := strings.Cut(args[i+1], ": ")
			request.Header.Set(name, value)
		}
	}
	response, err := http.DefaultClient.Do(request)
	r.must(err)
	defer response.Body.Close()
	var out strings.Builder
	if args[0] == "-si" {
		fmt.Fprintln(&out, response.Proto, response.Status)
		for _, name := range slices.Sorted(maps.Keys(response.Header)) {
			fmt.Fprintf(&out, "%s: %s\n", name, response.Header.Get(name))
		}
		out.WriteString("\n")
	}
	_, err = io.Copy(&out, response.Body)
	r.must(err)
	return out.String()
}
