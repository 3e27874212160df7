package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// KeysFile holds the issued keys, in state_dir. Authentication is on from the moment that it exists.
const KeysFile = "keys.db"

// IssuedKey is what is kept of a key that `proxyd keys` made. Its JSON is a stored format.
// Times are Unix seconds, and 0 is never.
type IssuedKey struct {
	Hash    string `json:"hash"`
	Agent   string `json:"agent"`
	Issued  int64  `json:"issued"`
	Expires int64  `json:"expires"`
	Revoked int64  `json:"revoked"`
}

// HashKey needs no salt or stretching, since an issued key is long and random.
func HashKey(key string) string {
	digest := sha256.Sum256([]byte(key))
	return hex.EncodeToString(digest[:])
}

// The states of an issued key.
const (
	KeyActive  = "active"
	KeyExpired = "expired"
	KeyRevoked = "revoked"
)

// State is KeyActive, KeyExpired or KeyRevoked.
func (k IssuedKey) State(now time.Time) string {
	switch {
	case k.Revoked != 0:
		return KeyRevoked
	case k.Expires != 0 && now.Unix() >= k.Expires:
		return KeyExpired
	}
	return KeyActive
}

// IssuedKeys holds keys by their hash.
type IssuedKeys map[string]IssuedKey

type issuedKeys struct {
	required bool // set even if none of them is known, or still good
	byHash   IssuedKeys
}

// WithIssuedKeys returns a copy of the config that knows these keys. The caller must not change them afterwards.
func (c *Config) WithIssuedKeys(keys IssuedKeys) *Config {
	next := *c
	next.issued = issuedKeys{c.issued.required || len(keys) > 0, keys}
	return &next
}

// IssuedKey finds a key among those given to WithIssuedKeys, in whatever state.
func (c *Config) IssuedKey(key string) (IssuedKey, bool) {
	found, ok := c.issued.byHash[HashKey(key)]
	return found, ok
}

// expectIssuedKeys turns authentication on before any key has been read, so that failing to read them cannot leave it off.
func (l *loader) expectIssuedKeys(f *configFile) {
	c := l.config
	_, err := os.Lstat(filepath.Join(c.StateDir, KeysFile))
	c.issued.required = err == nil || errors.Is(err, fs.ErrPermission)
	// A fleet's new node has no file yet.
	if c.Store != "" && !c.Authenticates() && !c.AllowAnonymous && !isLoopback(c.Host) {
		c.issued.required = true
		l.warn(f.Host.line, "host is not loopback and no agent has a key here, so only keys from `proxyd keys add` are let in")
	}
}

// KeyHolders names the agents that have a key which is good now, in order.
func (c *Config) KeyHolders(now time.Time) []string {
	names := []string{}
	for i := range c.keys {
		names = append(names, c.keys[i].agent.Name)
	}
	for _, key := range c.issued.byHash {
		if key.State(now) == KeyActive {
			names = append(names, key.Agent)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
