package config

import (
	"slices"
	"strings"

	"proxyd/internal/catalogue"
)

// MaxSeatKeys is how many keys one seat may list.
const MaxSeatKeys = 100

const claudeLoginPrefix = "sk-ant-oat"

// seatKeys reads the credentials that a seat names.
func (l *loader) seatKeys(s *Seat, f *seatFile) {
	const names = "api_key, api_key_env, api_key_file, api_key_cmd and auth"
	s.NeedsKey = l.atMostOne(names, f.APIKey.line, f.APIKeyEnv.line, f.APIKeyFile.line, f.APIKeyCmd.line, f.Auth.line) && s.Auth == ""
	add := func(label string, entries opt[list[string]], read func(opt[string]) KeySource) {
		if entries.valid && len(entries.value) == 0 {
			l.fail(entries.line, "%s has no value", label)
		} else if len(entries.value) > MaxSeatKeys {
			l.fail(entries.line, "%s lists more than %d keys", label, MaxSeatKeys)
			return
		}
		for _, o := range entries.value {
			key := read(o)
			if key != (KeySource{}) && slices.Contains(s.Keys, key) {
				l.fail(o.line, "%s lists the same key twice: remove one", label)
			}
			if len(entries.value) > 1 && strings.HasPrefix(key.Value.Reveal(), claudeLoginPrefix) {
				l.fail(o.line, "%s lists a Claude subscription's login, and only API keys are pooled: remove it, and let the caller's own be forwarded", label)
			}
			s.Keys = append(s.Keys, key)
		}
	}
	add("api_key", f.APIKey, func(o opt[string]) KeySource { return KeySource{Value: l.literalKey(o, "api_key")} })
	add("api_key_env", f.APIKeyEnv, func(o opt[string]) KeySource { return l.keyIn(l.variableName(o, "api_key_env"), o.line) })
	add("api_key_file", f.APIKeyFile, func(o opt[string]) KeySource { return KeySource{File: l.watchedPath(o)} })
	if len(s.Keys) == 0 {
		s.Keys = []KeySource{{Cmd: f.APIKeyCmd.value}}
	}
}

func (l *loader) keyIn(variable string, line int) KeySource {
	if variable == "" {
		return KeySource{}
	}
	return KeySource{Env: variable, Value: l.keyFromVariable(variable, line)}
}

// credential decides whose key the seat gets when the config does not say. Neither the provider's
// variable nor a caller's credential goes unasked to any host but the provider's own.
func (l *loader) credential(s *Seat, f *seatFile, line int) {
	if needs := map[string]string{AuthAWS: "bedrock", AuthGoogle: "vertex"}[s.Auth]; needs != "" && needs != s.Provider {
		l.fail(f.Auth.line, "auth: %s is only for provider %s: give this seat a key, with api_key_env", s.Auth, needs)
	}
	if !s.NeedsKey && s.Auth == "" && s.address.own && !s.HasKeyHeader() {
		s.NeedsKey = true
		s.Keys[0] = l.keyIn(keyVariable(s.provider, l.getenv), line)
		if !s.Keys[0].IsSet() {
			s.forwardFor = s.provider.OwnClients
		}
	}
	if f.ForwardAuth.valid {
		if s.forwardFor = nil; f.ForwardAuth.value {
			s.forwardFor = Dialects()
		}
	}
}

// keyVariable returns the first of the provider's variables that is set, or else its most usual one.
func keyVariable(p *catalogue.Provider, getenv func(string) string) string {
	names := p.KeyVariables()
	return names[max(0, slices.IndexFunc(names, func(name string) bool { return strings.TrimSpace(getenv(name)) != "" }))]
}
