package config

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"proxyd/internal/llm"
)

// review looks over a config for what is legal but likely wrong.
func (l *loader) review(f *configFile) {
	c := l.config
	var capped []*Agent
	for _, e := range f.Agents {
		a := c.Agents[e.name]
		if a.Capped() {
			capped = append(capped, a)
		}
		if c.HasKeys() && !c.issued.required && c.TLSClientCA == "" && a.Key == "" && !e.value.KeyFile.written() && e.name != DefaultAgent {
			l.warn(e.line, "agent %s has no key here, and others do, so no caller can be it until proxyd keys add gives it one", quote(e.name))
		}
		if a.TaskCap != llm.NoCap && c.Store != "" {
			l.warn(e.value.TaskCap.line, "task_cap_usd of agent %s is counted on each node apart, not in the store, and is lost at a restart: for a firm limit, add daily_cap_usd", quote(e.name))
		}
	}
	for i, t := range c.Teams {
		if !slices.ContainsFunc(f.Agents, func(e entry[agentFile]) bool { return e.value.Team.value == t.Name }) {
			l.warn(f.Teams[i].line, "team %s has no agents, so its caps hold nobody: give an agent team: NAME", quote(t.Name))
		}
	}
	lines := map[string]int{}
	for i := range f.Models.value {
		entry := &f.Models.value[i]
		if s := c.seats[entry.value.Name.value]; s != nil && s.BaseURL != nil && lines[s.Name] == 0 {
			lines[s.Name] = entry.line
			l.reviewPrice(s, entry.value.Price, entry.line, capped)
			l.reviewKey(s, entry.line)
			l.reviewSeat(s, entry.line)
		}
	}
	l.reviewLadders(f, lines)
	l.reviewRules(f.Rules)
}

func (l *loader) reviewKey(s *Seat, line int) {
	name, forwards := quote(s.Name), len(s.forwardFor) > 0
	for i, key := range s.Keys {
		lacks := "has no key, and is skipped (no_key)"
		if len(s.Keys) > 1 {
			lacks = fmt.Sprintf("goes without key %d of its %d", i+1, len(s.Keys))
		}
		if key.File != "" {
			if _, err := ReadKeyFile(key.File); err != nil {
				l.warn(line, "seat %s %s until api_key_file can be read: %v", name, lacks, err)
			}
		} else if !key.IsSet() && s.NeedsKey && (len(s.Keys) > 1 || !forwards && !s.HasKeyHeader()) {
			l.warn(line, "seat %s %s: $%s is not set", name, lacks, key.Env)
		}
	}
	switch sent := slices.ContainsFunc(s.Keys, KeySource.IsSet) || forwards || s.HasKeyHeader() || s.Auth != ""; {
	case sent && s.BaseURL.Scheme == "http" && !isNearby(s.BaseURL.Hostname()):
		l.warn(line, "seat %s is sent a credential over plain http: use https", name)
	case !sent && !s.NeedsKey && s.Bills && !s.MTLS:
		l.warn(line, "seat %s is sent no key: $%s goes only to the provider's own hosts, so name it with api_key_env if it is meant for this one", name, s.provider.KeyVariables()[0])
	}
}

func (l *loader) reviewSeat(s *Seat, line int) {
	c, name, host := l.config, quote(s.Name), s.BaseURL.Hostname()
	if s.address.port == c.Port && (strings.EqualFold(host, c.Host) || isThisMachine(host) && isThisMachine(c.Host)) {
		l.warn(line, "seat %s points back at proxyd itself, so its requests would loop: check the port of api_base", name)
	}
	if s.Private && s.address.own {
		l.warn(line, "seat %s is private, but its prompts go to %s", name, host)
	}
	if s.TrimHistory && s.ContextWindow == 0 {
		l.warn(line, "seat %s has trim_history but no context_window to trim to", name)
	}
	if s.Provider == "openai" && !s.address.own && s.dialect == "" {
		l.warn(line, "seat %s is spoken to in Responses, as OpenAI is: for another vendor's Chat server use provider: local, or else set dialect", name)
	}
	if Glob("bedrock-runtime.*").Match(host) && s.maySpeak(Messages) {
		l.warn(line, "seat %s names bedrock-runtime, whose protocol proxyd does not speak: use https://bedrock-mantle.REGION.api.aws", name)
	}
}

func isThisMachine(host string) bool {
	addr, err := netip.ParseAddr(host)
	return isLoopback(host) || err == nil && addr.IsUnspecified()
}

// reviewLadders passes over a seat with no fallbacks that serves in another's ladder or in a pool.
func (l *loader) reviewLadders(f *configFile, lines map[string]int) {
	c := l.config
	isFallback, hasFallbacks := map[string]bool{}, map[string]bool{}
	for _, e := range slices.Concat(f.Pools, f.Fallbacks) {
		lines[e.name] = e.line
		for _, o := range e.value {
			isFallback[o.value] = true
		}
	}
	for _, e := range f.Fallbacks {
		hasFallbacks[e.name] = true
	}
	review := func(name string, steps [][]SeatModel) {
		if isFallback[name] && !hasFallbacks[name] || lines[name] == 0 || len(steps[0]) == 0 {
			return
		}
		all := slices.Concat(steps...)
		if !slices.ContainsFunc(all, func(t SeatModel) bool { return !t.Seat.HostTools }) {
			l.warn(lines[name], "the ladder of %s has only host-tools seats, so a request with the caller's own tools fails: add a fallback that returns tool calls", quote(name))
		}
		if all[0].Seat.Private && !slices.ContainsFunc(all[1:], func(t SeatModel) bool { return t.Seat.Private }) {
			l.warn(lines[name], "%s is private and has no private fallback, so its requests fail while it is down", quote(name))
		}
	}
	for _, name := range c.routes.seatsAndPools {
		if ladder := c.routes.exact[name]; ladder != nil {
			review(name, ladder.Steps)
		}
	}
	for _, g := range c.routes.globs {
		if string(g.glob) == g.name {
			review(g.name, g.steps)
		}
	}
}
