package access

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
)

// Guard refuses what a web page could send to a proxyd that asks for no key: a request from another
// origin, or one whose Host is a name that the page's owner has pointed at this machine.
func Guard(cfg *config.Config, r *http.Request) *llm.Error { return guard(cfg, r, true) }

func guard(cfg *config.Config, r *http.Request, checkHost bool) *llm.Error {
	if cfg.Authenticates() {
		return nil
	}
	if isForeignOrigin(r) {
		return errForeignOrigin()
	}
	host := (&url.URL{Host: r.Host}).Hostname()
	if _, err := netip.ParseAddr(host); checkHost && err != nil && host != "" && !strings.EqualFold(host, "localhost") {
		return &llm.Error{Status: http.StatusForbidden,
			Message: "without agent keys, proxyd answers only when addressed as localhost or by IP address: use one of those, or give the agents keys"}
	}
	return nil
}

func isForeignOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	return origin != "" && (host == "" || !strings.EqualFold(host, r.Host))
}

func errForeignOrigin() *llm.Error {
	return &llm.Error{Status: http.StatusForbidden, Message: "a web page of another origin may use proxyd only with an agent key"}
}

// Admin refuses a request for an admin route, unless it comes from an admin agent or, where there
// are no keys or client certificates, from this machine.
func Admin(cfg *config.Config, r *http.Request) *llm.Error {
	if refusal := Guard(cfg, r); refusal != nil {
		return refusal
	}
	who, refusal := Identify(cfg, r)
	switch {
	case refusal != nil:
		return refusal
	case cfg.Authenticates() && !who.Agent.Admin:
		return &llm.Error{Status: http.StatusForbidden, Message: "this route is for agents with admin: true"}
	case !cfg.Authenticates() && !isLoopback(r.RemoteAddr):
		return &llm.Error{Status: http.StatusForbidden, Message: "without agent keys, this route answers only on loopback"}
	case new(http.CrossOriginProtection).Check(r) != nil: // being an admin does not rule out a forged request
		return &llm.Error{Status: http.StatusForbidden, Message: "a page of another origin may not use this route"}
	}
	return nil
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address) // a malformed address is not loopback
	return net.ParseIP(host).IsLoopback()
}
