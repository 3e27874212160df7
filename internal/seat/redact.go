package seat

import (
	"slices"
	"strings"
)

// Redact takes every credential out of what the seat said, since some servers quote a key that they refuse.
// That includes the caller's own login, which is not for an admin to see.
func (p *Permit) Redact(said string) string {
	login := p.credential.login
	return redact(said, append(p.ownKeys(), login.Authorization.Reveal(), login.APIKey.Reveal(), login.GoogleKey.Reveal()))
}

// RedactForCaller is Redact for an error that goes back to the caller as it came. It takes out only the seat's keys.
func (p *Permit) RedactForCaller(body []byte) []byte {
	return []byte(redact(string(body), p.ownKeys()))
}

func (p *Permit) ownKeys() []string {
	seat := p.candidate.Seat
	keys := append(seat.Secrets(), p.credential.value.Reveal())
	if aws := p.credential.aws; aws != nil {
		keys = append(keys, aws.SessionToken, aws.AccessKeyID)
	}
	for _, source := range seat.Keys {
		keys = append(keys, p.state.keys.of(seat, source).get(seat, p.roster.now()).value.Reveal())
	}
	return keys
}

func redact(text string, keys []string) string {
	const shortestKey = 6                                                   // anything shorter is a placeholder, and would match ordinary words
	slices.SortFunc(keys, func(a, b string) int { return len(b) - len(a) }) // one may be the start of another
	for _, key := range keys {
		if key = strings.TrimPrefix(key, "Bearer "); len(key) < shortestKey {
			continue
		}
		// A key in base64 is also looked for as the JSON encoders of PHP, .NET and Java spell it.
		for _, spelling := range []string{key, strings.ReplaceAll(key, "/", `\/`), strings.ReplaceAll(key, "+", `\u002B`), strings.ReplaceAll(key, "=", `\u003d`)} {
			text = strings.ReplaceAll(text, spelling, "[redacted]")
		}
	}
	return text
}
