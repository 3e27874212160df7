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
	key   config.Secret
	// id tells credentials apart, in cooldowns, without giving them away. It is empty for none.
	id string
}

func (c *credential) forwarded() bool { return c.login != Login{} }

func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:8])
}

// credential returns what a candidate presents, or says why there is nothing. A key command's output is
// the last that it gave, if any: see keyCache.run.
func (s *state) credential(c *route.Candidate, caller Login, now time.Time) (credential, string) {
	if c.Credential.Forwarded {
		return credential{login: caller, id: digest(caller.Authorization.Reveal() + caller.token())}, ""
	}
	return s.key.get(c.Seat, now).credential()
}

func (k key) credential() (credential, string) { return credential{key: k.value, id: k.id}, k.problem }

// keyHeaders are those in which a seat's configured headers may hold its key.
var keyHeaders = [...]string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"}

// present is the last thing done to a request, so it sees the URL, headers and body as they will go.
// A login goes to a seat of the caller's dialect as it came.
func (c *credential) present(req *http.Request, wire *config.Wire) {
	h, key := req.Header, c.key.Reveal()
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
