package access

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/store"
)

// KeyPrefix starts every issued key, so that one is known for proxyd's even where it is not valid.
const KeyPrefix = "proxyd_"

// KeyStore is a place where issued keys are kept. It only grows: a key is revoked by adding it again, marked.
type KeyStore interface {
	// ChangedKeys returns all the keys, unless no other writer has changed them since it last did.
	ChangedKeys() (keys []config.IssuedKey, changed bool, err error)
	AddKeys([]config.IssuedKey) error
}

// Keyring is the issued keys of a node. It is the union of its file, the fleet's store and all that it has seen,
// and it gives each of them what they lack. So losing one loses no key and brings back no revoked one.
// It is not safe for concurrent use.
type Keyring struct {
	keys   config.IssuedKeys // replaced, never changed
	file   *keyFile
	copies []*keyCopy // the file's first
}

// keyCopy is what one store is known to hold.
type keyCopy struct {
	KeyStore
	health store.Health
	held   config.IssuedKeys
	stale  bool // it may lack something
}

// NewKeyring returns a ring that is empty until Sync. Shared is nil on one machine, and a nil log discards.
func NewKeyring(stateDir string, shared KeyStore, log *slog.Logger) *Keyring {
	r := &Keyring{file: newKeyFile(stateDir)}
	log = cmp.Or(log, slog.New(slog.DiscardHandler))
	r.copies = []*keyCopy{{KeyStore: r.file, health: store.Health{Log: log, Name: config.KeysFile}}}
	if shared != nil {
		r.copies = append(r.copies, &keyCopy{KeyStore: shared, health: store.Health{Log: log, Name: "sharing of keys"}})
	}
	return r
}

// Keys is all that have been issued, in whatever state. The caller must not change it.
func (r *Keyring) Keys() config.IssuedKeys { return r.keys }

// Err is why a store of keys cannot be read or written, or nil. It alone is safe for concurrent use.
func (r *Keyring) Err() error {
	for _, c := range r.copies {
		if err := c.health.Err(); err != nil {
			return fmt.Errorf("%s: %w", c.health.Name, err)
		}
	}
	return nil
}

// Sync reads every store and writes to each what it lacks. It does all that it can in spite of an error.
func (r *Keyring) Sync() (learnt bool, err error) {
	faults := make([]error, len(r.copies))
	for i, c := range r.copies {
		keys, changed, err := c.ChangedKeys()
		if faults[i] = err; changed {
			c.held, _ = merged(nil, keys)
			c.stale = true
			learnt = r.learn(keys) || learnt
		}
	}
	for i, c := range r.copies {
		if faults[i] == nil && c.stale {
			faults[i] = c.catchUp(r.keys)
		}
		_ = c.health.Note(faults[i])
	}
	return learnt, errors.Join(faults...)
}

func (c *keyCopy) catchUp(all config.IssuedKeys) error {
	var lacking []config.IssuedKey
	for _, key := range all {
		if isNews(c.held, key) {
			lacking = append(lacking, key)
		}
	}
	if len(lacking) > 0 {
		if err := c.AddKeys(lacking); err != nil {
			return err
		}
	}
	c.held, c.stale = all, false
	return nil
}

func (r *Keyring) learn(keys []config.IssuedKey) (learnt bool) {
	if r.keys, learnt = merged(r.keys, keys); learnt {
		for _, c := range r.copies {
			c.stale = true
		}
	}
	return learnt
}

func isNews(known config.IssuedKeys, key config.IssuedKey) bool {
	old, ok := known[key.Hash]
	return !ok || key.Revoked > old.Revoked
}

// merged leaves known as it is.
func merged(known config.IssuedKeys, keys []config.IssuedKey) (all config.IssuedKeys, grew bool) {
	all = config.IssuedKeys{}
	maps.Copy(all, known)
	for _, key := range keys {
		if isNews(all, key) {
			all[key.Hash], grew = key, true
		}
	}
	return all, grew
}

// Issue makes a key and stores its hash in the node's file; the next Sync shares it. A lifetime of 0 has no end.
func (r *Keyring) Issue(agent string, now time.Time, lifetime time.Duration) (config.Secret, error) {
	secret := KeyPrefix + rand.Text() + rand.Text()
	key := config.IssuedKey{Hash: config.HashKey(secret), Agent: agent, Issued: now.Unix()}
	if lifetime > 0 {
		key.Expires = now.Add(lifetime).Unix()
	}
	return config.Secret(secret), r.put([]config.IssuedKey{key})
}

// Revoke marks keys as revoked in the node's file; the next Sync shares that.
func (r *Keyring) Revoke(keys []config.IssuedKey, now time.Time) error {
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].Revoked = now.Unix()
	}
	return r.put(keys)
}

func (r *Keyring) put(keys []config.IssuedKey) error {
	if err := r.file.AddKeys(keys); err != nil {
		return err
	}
	r.learn(keys)
	return nil
}

// Close closes the file. Whatever was stored is safe.
func (r *Keyring) Close() { r.file.close() }
