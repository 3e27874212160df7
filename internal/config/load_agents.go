package config

import (
	"crypto/sha256"
	"slices"

	"proxyd/internal/llm"
)

const clientOwner = "client"

func capOf(o opt[dollars]) llm.Micros { return llm.Micros(o.or(dollars(llm.NoCap))) }

func (l *loader) teams(entries table[teamFile]) {
	for _, e := range entries {
		l.checkName("a team", e.name, e.line)
		l.config.Teams = append(l.config.Teams, &Team{e.name, capOf(e.value.DailyCap), capOf(e.value.MonthlyCap)})
	}
}

func (l *loader) team(name opt[string]) *Team {
	if !name.valid {
		return nil
	}
	var names []string
	for _, t := range l.config.Teams {
		if t.Name == name.value {
			return t
		}
		names = append(names, t.Name)
	}
	l.fail(name.line, "no team is named %s%s: list it under teams", quote(name.value), l.suggest(name.value, names))
	return nil
}

func (l *loader) agentKeysAndLimits(entries table[agentFile]) {
	c := l.config
	c.Agents = make(map[string]*Agent, len(entries))
	owners := map[Secret]string{}
	for _, e := range entries {
		l.checkName("an agent", e.name, e.line)
		a := l.agent(e.name, &e.value)
		c.Agents[e.name] = a
		key, keyed := l.agentKey(e.name, &e.value)
		if !keyed {
			continue
		}
		if c.keyed = true; key == "" {
			continue
		}
		if owner, taken := owners[key]; taken {
			l.fail(e.line, "agents %s and %s have the same key", quote(owner), quote(e.name))
		}
		a.Key, owners[key] = key, e.name
		c.keys = append(c.keys, agentKey{sha256.Sum256([]byte(key)), a})
	}
	if c.unlisted = c.Agents[DefaultAgent]; c.unlisted == nil {
		c.unlisted = l.agent(DefaultAgent, &agentFile{})
	}
}

func (l *loader) agent(name string, f *agentFile) *Agent {
	return &Agent{
		Name:              name,
		Admin:             f.Admin.value,
		ClientOwnsTools:   l.oneOf(f.ToolOwner, "tool_owner", clientOwner) != "",
		Private:           f.Private.value,
		Banner:            l.config.Banner && f.Banner.or(true),
		DailyCap:          capOf(f.DailyCap),
		TaskCap:           capOf(f.TaskCap),
		Team:              l.team(f.Team),
		CommitAtEnd:       l.commitsAtEnd(f.Commit),
		MonthlyCap:        capOf(f.MonthlyCap),
		RequestsPerMinute: int(f.RequestsPerMinute.value),
	}
}

// agentKey reports keyed even when the key's file has gone. Refusing the config then would leave the
// old one in force, with the very key that the operator meant to revoke.
func (l *loader) agentKey(agent string, f *agentFile) (key Secret, keyed bool) {
	keyed = l.atMostOne("key, key_env and key_file", f.Key.line, f.KeyEnv.line, f.KeyFile.line)
	if name := l.variableName(f.KeyEnv, "key_env"); name != "" {
		if key = l.keyFromVariable(name, f.KeyEnv.line); key == "" {
			l.fail(f.KeyEnv.line, "key_env: $%s is not set", name)
		}
		return key, keyed
	}
	if path := l.watchedPath(f.KeyFile); path != "" {
		key, err := ReadKeyFile(path)
		if err != nil {
			l.warn(f.KeyFile.line, "agent %s is locked out until its key_file can be read: %v", quote(agent), err)
		}
		return key, keyed
	}
	return l.literalKey(f.Key, "key"), keyed
}

// agentReach reads each agent's models, once the seats and pools are known.
func (l *loader) agentReach(entries table[agentFile]) {
	c := l.config
	for _, e := range entries {
		models := e.value.Models
		if !models.valid {
			continue
		}
		a := c.Agents[e.name]
		a.Models, a.pooled = texts[Glob](models.value), map[string]bool{}
		if len(a.Models) == 0 {
			l.warn(models.line, "agent %s may reach no seat: its models list is empty", quote(e.name))
		}
		for _, m := range models.value {
			members, isPool := c.routes.pools[m.value]
			for _, member := range members {
				a.pooled[member.Seat.Name] = true
			}
			switch {
			case isPool || c.seats[m.value] != nil:
			case !isGlob(m.value):
				l.fail(m.line, "models of agent %s: no seat or pool is named %s%s", quote(e.name), quote(m.value), l.suggest(m.value, c.routes.seatsAndPools))
			case !slices.ContainsFunc(c.Seats, func(s *Seat) bool { return Glob(m.value).Match(s.Name) }):
				l.warn(m.line, "models of agent %s: %s matches no seat's name", quote(e.name), quote(m.value))
			}
		}
	}
}
