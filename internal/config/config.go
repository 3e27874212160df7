// Package config turns the YAML file into a validated value. Nothing changes a Config once it is
// loaded, so any number of requests may share one.
package config

import (
	"crypto/sha256"
	"crypto/subtle"
)

// Config is one version of the config file. Callers must not change it or anything that it points to.
type Config struct {
	Path     string // "" for the built-in config
	Host     string
	Port     int // 0 picks a free port
	StateDir string
	Store    Secret // the URL of the shared store, which may hold a password

	// CatalogueFile is the absolute path of the operator's own catalogue of models, or empty.
	CatalogueFile string

	Banner, AllowAnonymous, StickyTask, Tracing bool

	// These are absolute paths, or empty.
	TLSCert, TLSKey, TLSClientCA string
	MTLSCert, MTLSKey, MTLSCA    string

	ForeignTools []Glob
	Seats        []*Seat
	Agents       map[string]*Agent
	Teams        []*Team
	Rules        []Rule
	Alerts       []Alert
	// Warnings is what is legal but likely wrong.
	Warnings []Problem

	seats    map[string]*Seat
	routes   routes
	unlisted *Agent
	keys     []agentKey
	keyed    bool
	issued   issuedKeys
	files    []string

	certificateLines certificateLines
}

type agentKey struct {
	digest [sha256.Size]byte
	agent  *Agent
}

// Seat returns the seat of that exact name, or nil.
func (c *Config) Seat(name string) *Seat { return c.seats[name] }

// Agent returns the entry of that name, else the one that covers unlisted agents. It is never nil.
func (c *Config) Agent(name string) *Agent {
	if a, ok := c.Agents[name]; ok {
		return a
	}
	return c.unlisted
}

// HasKeys reports whether callers need a proxyd key: some agent is given one, even by a file that has
// gone, or one has ever been issued.
func (c *Config) HasKeys() bool { return c.keyed || c.issued.required }

// Authenticates reports whether callers must prove who they are, by a key or a client certificate.
func (c *Config) Authenticates() bool { return c.HasKeys() || c.TLSClientCA != "" }

// AgentByKey returns the owner of a proxyd key, or nil. The time it takes says nothing of the keys.
func (c *Config) AgentByKey(key string) *Agent {
	digest := sha256.Sum256([]byte(key))
	found := -1
	for i := range c.keys {
		found = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(digest[:], c.keys[i].digest[:]), i, found)
	}
	if found < 0 {
		return nil
	}
	return c.keys[found].agent
}

// Files lists every file whose content matters: the config, key files, certificates and the catalogue.
func (c *Config) Files() []string { return c.files }
