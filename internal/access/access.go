// Package access says who a caller is and what it may use, for model and admin routes alike.
package access

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// MaxAgentName bounds a name that the config does not list, in bytes.
const MaxAgentName = 64

// Grant is a caller that has been let in.
type Grant struct {
	route.Caller
	Config *config.Config // as it was when the request came
	Login  seat.Login     // the credentials it sent that are not proxyd's
}

// Identify names the caller of a model route, or refuses it.
func Identify(cfg *config.Config, r *http.Request) (Grant, *llm.Error) {
	if refusal := guard(cfg, r, !cfg.AllowAnonymous); refusal != nil {
		return Grant{}, refusal
	}
	login, holder := takeKeys(cfg, r)
	var name string
	switch {
	case r.TLS != nil && len(r.TLS.VerifiedChains) > 0:
		name = r.TLS.VerifiedChains[0][0].Subject.CommonName
		if holder.name == "" && isForeignOrigin(r) { // a browser presents its certificate for any page that asks
			return Grant{}, errForeignOrigin()
		}
	case holder.name != "":
		name = holder.name
	case cfg.Authenticates():
		return Grant{}, holder.refusal()
	default:
		name = cmp.Or(strings.TrimSpace(r.Header.Get("X-Sanctum-Agent")), ClientName(r.UserAgent()))
	}
	grant := Grant{Caller: CallerOf(cfg, name, r.Header), Config: cfg, Login: login}
	grant.HasLogin = login.IsSet()
	return grant, nil
}

// CallerOf joins an agent's entry and the request's headers. A header can only tighten the terms.
func CallerOf(cfg *config.Config, name string, h http.Header) route.Caller {
	agent := cfg.Agent(name)
	if agent.Name != name {
		name = route.Clip(strings.ToValidUTF8(cmp.Or(name, "unknown"), "?"), MaxAgentName)
	}
	return route.Caller{
		Name:       name,
		Agent:      agent,
		OwnsTools:  agent.ClientOwnsTools || says(h, "X-Sanctum-Tool-Owner", "client"),
		Private:    agent.Private || IsOn(h, "X-Sanctum-Private"),
		NoFallback: IsOn(h, "X-Sanctum-No-Fallback"),
		NoBanner:   !cfg.Banner || !agent.Banner || says(h, "X-Sanctum-Banner", "off", "0", "false", "no"),
	}
}

// keyHolder is what the proxyd keys of a request say of its caller.
type keyHolder struct {
	name   string // the owner of the first good one
	lapsed string // the state of an issued one that is no longer good
}

// take reports whether text is a proxyd key, good or not.
func (h *keyHolder) take(cfg *config.Config, text string) bool {
	if cfg.HasKeys() {
		if agent := cfg.AgentByKey(text); agent != nil {
			h.name = cmp.Or(h.name, agent.Name)
			return true
		}
		if key, issued := cfg.IssuedKey(text); issued {
			if state := key.State(time.Now()); state == config.KeyActive {
				h.name = cmp.Or(h.name, key.Agent)
			} else {
				h.lapsed = state
			}
		}
	}
	return strings.HasPrefix(text, KeyPrefix)
}

func (h *keyHolder) refusal() *llm.Error {
	message := "proxyd needs one of its own agent keys, as x-sanctum-key, x-api-key, x-goog-api-key or a bearer token"
	if h.lapsed != "" {
		message = "this proxyd key is " + h.lapsed + ": ask whoever runs proxyd for a new one"
	}
	return &llm.Error{Status: http.StatusUnauthorized, Message: message}
}

// takeKeys takes the proxyd keys from among the credentials, and returns the rest as the caller's own login.
func takeKeys(cfg *config.Config, r *http.Request) (login seat.Login, holder keyHolder) {
	rest := func(value string) config.Secret {
		_, token, schemed := strings.Cut(value, " ")
		if value == "" || holder.take(cfg, value) || schemed && holder.take(cfg, strings.TrimSpace(token)) {
			return ""
		}
		return config.Secret(value)
	}
	googleKey := r.Header.Get("X-Goog-Api-Key")
	if googleKey == "" && SpeaksGemini(r) {
		googleKey = r.URL.Query().Get("key")
	}
	rest(r.Header.Get("X-Sanctum-Key"))
	login.APIKey, login.GoogleKey, login.Authorization = rest(r.Header.Get("X-Api-Key")), rest(googleKey), rest(r.Header.Get("Authorization"))
	return login, holder
}
