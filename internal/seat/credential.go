package seat

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/route"
)

// Login is the caller's own credential, with any proxyd key already taken out.
type Login struct {
	Dialect                          string // the caller's
	Authorization, APIKey, GoogleKey config.Secret
}

func (l Login) token() string {
	_, bearer, _ := strings.Cut(l.Authorization.Reveal(), " ")
	return cmp.Or(l.APIKey.Reveal(), l.GoogleKey.Reveal(), bearer)
}

// IsSet reports whether the caller brought a credential.
func (l Login) IsSet() bool { return l.token() != "" }

// credential is what one attempt presents to a seat: the caller's login, the seat's key, or nothing.
type credential struct {
	login Login
	key   // for a login, only its id
}

func (c *credential) forwarded() bool { return c.login != Login{} }

func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:8])
}

// credential returns what a candidate presents, as far as that is known without waiting: see keyCache.fetch.
func (s *state) credential(c *route.Candidate, caller Login, now time.Time) credential {
	if c.Credential.Forwarded {
		return credential{login: caller, key: key{id: digest(caller.Authorization.Reveal() + caller.token())}}
	}
	return credential{key: s.keys.of(c.Seat, c.Credential.Key).get(c.Seat, now)}
}

// keyHeaders are those in which a seat's configured headers may hold its key.
var keyHeaders = [...]string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"}

// present puts the credential in the headers. A login goes to a seat of the caller's dialect as it came.
func (c *credential) present(h http.Header, wire *config.Wire) {
	key := c.value.Reveal()
	switch login := c.login; {
	case !c.forwarded():
	case login.Dialect == wire.Dialect || login.Authorization != "" && wire.Dialect == config.Messages:
		for name, value := range map[string]config.Secret{"Authorization": login.Authorization, "X-Api-Key": login.APIKey, "X-Goog-Api-Key": login.GoogleKey} {
			if value != "" {
				h.Set(name, value.Reveal())
			}
		}
	default:
		key = login.token()
	}
	if key != "" && h.Get(wire.KeyHeader) == "" { // else the seat's own headers hold one
		h.Set(wire.KeyHeader, wire.KeyPrefix+key)
	}
}
