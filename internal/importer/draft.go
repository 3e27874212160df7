package importer

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"proxyd/internal/catalogue"
	"proxyd/internal/config"
)

// draft is the config that is being made.
type draft struct {
	dir       string // of the file, for the paths in it
	getenv    func(string) string
	reference *regexp.Regexp // how the router refers to a variable, whose name is in one of two groups

	files  []*setting
	values int

	groups    []*group
	taken     map[string]bool // the names of seats, pools and variables
	variables map[literalKey]string
	secrets   []string
	out       output
}

// anyServer is the provider for a server that proxyd knows nothing of.
const anyServer = "local"

func provider(name string) *catalogue.Provider { return catalogue.BuiltIn().Provider(name) }

// seatAt returns a seat that speaks the dialect at base: of the provider whose host that is, or else of otherwise.
func seatAt(base, dialect, otherwise string) seat {
	p := provider(otherwise)
	if u, err := url.Parse(base); err == nil {
		longest := -1 // a provider's plans may share its host
		for _, candidate := range catalogue.BuiltIn().Providers {
			shared := 0
			if path := candidate.Paths[dialect]; strings.HasPrefix(u.Path, path) {
				shared = len(path)
			}
			if shared > longest && catalogue.MatchesAny(candidate.Hosts, u.Hostname()) && !candidate.Truncates {
				p, longest = &candidate, shared
			}
		}
	}
	s := seat{Provider: p.Name, Base: base}
	if dialect != p.Dialect || p.Routes != nil {
		s.Dialect = dialect
	}
	return s
}

var versioned = regexp.MustCompile(`/v\d|/(chat/completions|responses|embeddings)$`)

// endpoint adds the route that the other router would, where proxyd would put /v1 before it.
func endpoint(base, route string) string {
	u, err := url.Parse(strings.TrimRight(base, "/"))
	if err != nil || u.Host == "" || u.Path == "" || versioned.MatchString(u.Path) {
		return base
	}
	return u.JoinPath(route).String()
}

func (s seat) problem() string {
	s.Name = cmp.Or(s.Name, "seat")
	return (&output{Models: []*seat{&s}}).problem()
}

// try makes a change to a seat, unless proxyd would refuse it.
func (d *draft) try(to *seat, from *setting, change func(*seat)) {
	alone := seat{Provider: anyServer, Base: "localhost"}
	change(&alone)
	if problem := alone.problem(); problem != "" {
		from.leave("%s", problem)
		return
	}
	change(to)
}

// listener carries the address, once the agents are known.
func (d *draft) listener(host, port *setting) {
	if n, ok := port.number(1, 65535); ok {
		d.out.Port = int(n)
	}
	if host == nil {
		return
	}
	alone := output{Host: d.expanded(host), Models: []*seat{{Name: "seat", Provider: anyServer, Base: "localhost"}}, Agents: d.out.Agents}
	if problem := alone.problem(); problem != "" {
		host.leave("%s", problem)
	} else if d.out.Host = alone.Host; alone.Host == "" {
		host.leave("proxyd listens on loopback unless host says otherwise")
	}
}

func isGlob(name string) bool { return strings.Contains(name, "*") }

func matches(glob, name string) bool { return config.Glob(glob).Match(name) }

// path makes a path in the file absolute.
func (d *draft) path(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
		return path
	}
	full, _ := filepath.Abs(filepath.Join(d.dir, path)) // without a working directory the file was not read
	return full
}
