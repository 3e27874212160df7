package daemon

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"os"
	"path/filepath"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/proxy"
)

// ConfigHeader holds, in a request, the ConfigID of the only config that may serve it.
// In the answer to such a request for /health, it says how that config stands.
const ConfigHeader = "X-Sanctum-Config"

// How a daemon's config stands beside its files.
const (
	ConfigCurrent = "current"
	ConfigLoading = "loading" // they have changed, and will be read within two seconds
	ConfigRefused = "refused"
)

// ConfigID names the config that a --config flag leads to on this machine, whatever it holds.
func ConfigID(configFlag string) string {
	path, _ := config.Locate(configFlag)
	// The file itself may be a link that is swapped, and relative paths start from the link's folder.
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(folder, filepath.Base(path))
	}
	machine, _ := os.Hostname() // a container or a tunnel may have the same path
	sum := sha256.Sum256([]byte(machine + "\x00" + path))
	return hex.EncodeToString(sum[:12])
}

// onlyForOwnConfig refuses requests that are meant for another config, whose daemon may have had this port before.
func (d *Daemon) onlyForOwnConfig(next http.Handler) http.Handler {
	own := ConfigID(d.configFlag)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch meant := r.Header[ConfigHeader]; {
		case len(meant) == 0:
		case meant[0] != own:
			proxy.Refuse(w, r, &llm.Error{Status: http.StatusMisdirectedRequest,
				Message: "the proxyd on this port serves another config than `proxyd run` was given: start the agent again"})
			return
		case r.URL.Path == "/health":
			w.Header().Set(ConfigHeader, d.state.Load().standing())
		}
		next.ServeHTTP(w, r)
	})
}

func (s *state) standing() string {
	switch {
	case !maps.Equal(s.files, s.files.again()):
		return ConfigLoading
	case s.refusal != nil:
		return ConfigRefused
	}
	return ConfigCurrent
}
