package secret

import (
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
)

// KeyFile is the name in the state directory of the key that placeholders are made with.
const KeyFile = "placeholder.key"

// Shared lets a fleet agree on one key.
type Shared interface {
	// AgreeOnPlaceholderKey stores the key unless there is one, and returns the one that stands.
	AgreeOnPlaceholderKey(own string) (string, error)
}

// Key is the random key of a node or a fleet, made when it is first needed. It is safe for concurrent use.
type Key struct {
	StateDir string
	Shared   Shared // nil on one node
	Log      *slog.Logger

	mu     sync.Mutex
	value  string
	agreed bool
}

// Get never fails. A key that cannot be stored or shared still hides, and costs only a prompt cache when it changes.
func (k *Key) Get() []byte {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.value == "" {
		stored, _ := os.ReadFile(filepath.Join(k.StateDir, KeyFile)) // if it cannot be read, neither will a new one be stored
		if k.value = string(stored); len(k.value) < len(rand.Text()) {
			k.keep(rand.Text() + rand.Text())
		}
	}
	if k.Shared != nil && !k.agreed {
		shared, err := k.Shared.AgreeOnPlaceholderKey(k.value)
		if k.agreed = err == nil; k.agreed && shared != k.value {
			k.keep(shared)
		}
	}
	return []byte(k.value)
}

func (k *Key) keep(value string) {
	k.value = value
	if err := os.WriteFile(filepath.Join(k.StateDir, KeyFile), []byte(value), 0o600); err != nil {
		k.Log.Warn("the key for placeholders cannot be stored, so they will change at the next start", "error", err)
	}
}
