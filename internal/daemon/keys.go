package daemon

import (
	"context"
	"time"
)

// followKeys gives new requests the issued keys as they change, whatever the state of the config on disk.
func (d *Daemon) followKeys(ctx context.Context, every time.Duration) {
	for pause(ctx, every) {
		_ = d.syncKeys() // the ring logs its faults
	}
}

func (d *Daemon) syncKeys() error {
	learnt, err := d.keys.Sync()
	if learnt {
		d.reloading.Lock()
		defer d.reloading.Unlock()
		next := *d.state.Load()
		next.keys = d.keys.Keys()
		next.config = next.config.WithIssuedKeys(next.keys)
		d.state.Store(&next)
	}
	return err
}
