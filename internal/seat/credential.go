package seat

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"proxyd/internal/config"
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

// credential picks the credential for a seat, or says why there is none. A key command's output is
// the last that it gave, if any: see keyCache.run.
func (s *state) credential(seat *config.Seat, caller Login, now time.Time) (credential, string) {
	if caller.token() != "" && seat.ForwardsAuth(caller.Dialect) {
		return credential{login: caller, id: digest(caller.Authorization.Reveal() + caller.token())}, ""
	}
	return s.key.get(seat, now).credential()
}

func (k key) credential() (credential, string) { return credential{key: k.value, id: k.id}, k.problem }

// keyHeaders are those in which a seat's configured headers may hold its key.
var keyHeaders = [...]string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"}

// present puts the credential in the headers. A login goes to a seat of the caller's dialect as it came.
func (c *credential) present(h http.Header, wire *config.Wire) {
	key := c.key.Reveal()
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
	if key != "" {
		h.Set(wire.KeyHeader, wire.KeyPrefix+key)
	}
}
