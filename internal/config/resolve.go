package config

import (
	"strings"

	"proxyd/internal/catalogue"
)

// Glob is a pattern in which * matches any text.
type Glob = catalogue.Glob

func isGlob(name string) bool { return strings.Contains(name, "*") }

// Ladder is the seats that a name leads to. It is shared and read-only.
type Ladder struct {
	Name string // the resolved seat or pool
	// Steps starts with the resolved seat or pool, and its fallbacks follow. A step is one seat, or a
	// pool's members in the config's order. No step is empty, and no SeatModel comes twice.
	Steps [][]SeatModel
}

// SeatModel is a seat and the upstream id to ask it for.
type SeatModel struct {
	Seat  *Seat
	Model string
}

// routes is every name that a caller may ask for.
type routes struct {
	exact         map[string]*Ladder
	globs         []globRoute // the most specific first
	pools         map[string][]SeatModel
	seatsAndPools []string
	names         []string
}

type globRoute struct {
	glob Glob
	ladderTemplate
	ready *Ladder // set if the ladder is the same whatever id is asked for
}

// ladderTemplate is a ladder that may hold * seats, whose Model is still empty.
type ladderTemplate struct {
	name  string
	model string // the id for its * seats, if the config names one
	steps [][]SeatModel
}

// Resolve finds the ladder for a model name: an exact seat, pool or alias; the same without a suffix
// such as [1m]; then the most specific glob. It allocates only where the ladder has a * seat.
func (c *Config) Resolve(model string) (*Ladder, bool) {
	if ladder, ok := c.routes.exact[model]; ok {
		return ladder, true
	}
	bare := withoutSuffix(model)
	if ladder, ok := c.routes.exact[bare]; ok || bare == "" {
		return ladder, ok
	}
	for i := range c.routes.globs {
		g := &c.routes.globs[i]
		if !g.glob.Match(bare) && (bare == model || !g.glob.Match(model)) {
			continue
		}
		if g.ready != nil {
			return g.ready, true
		}
		if ladder := g.ladder(bare); ladder != nil {
			return ladder, true
		}
	}
	return nil, false
}

// Names lists the seats, pools and aliases in the config's order. Those with a * are patterns.
func (c *Config) Names() []string { return c.routes.names }

func withoutSuffix(model string) string {
	if at := strings.LastIndexByte(model, '['); at > 0 && strings.HasSuffix(model, "]") {
		return model[:at]
	}
	return model
}

// ladder gives the * seats the id asked for, and leaves out repeats and the * seats that do not match it.
// It returns nil if nothing is left of the first step.
func (t *ladderTemplate) ladder(asked string) *Ladder {
	if t.model != "" {
		asked = t.model
	}
	ladder := &Ladder{Name: t.name, Steps: make([][]SeatModel, 0, len(t.steps))}
	seen := map[SeatModel]bool{}
	for _, step := range t.steps {
		members := make([]SeatModel, 0, len(step))
		for _, m := range step {
			if m.Model == "" && Glob(m.Seat.Name).Match(asked) {
				m.Model = asked
			}
			if m.Model != "" && !seen[m] {
				seen[m] = true
				members = append(members, m)
			}
		}
		if len(members) > 0 {
			ladder.Steps = append(ladder.Steps, members)
		} else if len(ladder.Steps) == 0 {
			return nil
		}
	}
	return ladder
}
