package daemon

import (
	"context"
	"crypto/sha256"
	"io"
	"maps"
	"os"
	"slices"
	"time"
)

// watchTimes says how often the daemon looks for changes, each of which must take effect within 2 s.
type watchTimes struct {
	alerts time.Duration // for what to announce
	keys   time.Duration // for issued keys; twice this if one goes from a file through the shared store
	poll   time.Duration // for files
	settle time.Duration // how long changed files must stay as they are to count as saved
}

func defaultWatchTimes() watchTimes {
	return watchTimes{alerts: 500 * time.Millisecond, keys: 400 * time.Millisecond, poll: time.Second, settle: 600 * time.Millisecond}
}

// pause waits, and reports whether ctx is still live.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// maxHashed bounds the read of a path that names something huge by mistake.
const maxHashed = 16 << 20

// fingerprint maps paths to the hashes of their content. Going by content alone makes renames,
// symlink swaps and coarse timestamps all the same.
type fingerprint map[string][sha256.Size]byte

// of returns f's entries for paths, and hashes those that it lacks.
func (f fingerprint) of(paths []string) fingerprint {
	next := make(fingerprint, len(paths))
	for _, path := range paths {
		sum, known := f[path]
		if !known {
			sum = hashFile(path)
		}
		next[path] = sum
	}
	return next
}

// again hashes the same paths as they are now.
func (f fingerprint) again() fingerprint { return fingerprint{}.of(slices.Collect(maps.Keys(f))) }

// hashFile is zero for what cannot be read, and for pipes and devices, which a read would drain or wait on.
func hashFile(path string) (sum [sha256.Size]byte) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return sum
	}
	f, err := os.Open(path)
	if err != nil {
		return sum
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxHashed))
	if err != nil {
		return sum
	}
	return sha256.Sum256(data)
}

// watch follows the files until ctx ends.
func (d *Daemon) watch(ctx context.Context, times watchTimes) {
	poll, daily := time.NewTicker(times.poll), time.NewTicker(24*time.Hour)
	defer poll.Stop()
	defer daily.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-daily.C:
			d.warnOfExpiry()
		case <-poll.C:
			d.follow(ctx, times.settle)
		}
	}
}

// follow reloads if the files have changed and then held still. A refused config is tried at every
// poll, since its cure may be a file that only it names.
func (d *Daemon) follow(ctx context.Context, settle time.Duration) {
	before := d.state.Load()
	files := before.files.again()
	if before.refusal == nil && maps.Equal(files, before.files) {
		return
	}
	if !pause(ctx, settle) {
		return
	}
	d.reloading.Lock()
	defer d.reloading.Unlock()
	if !maps.Equal(d.state.Load().files, before.files) || !maps.Equal(files, files.again()) {
		return
	}
	if err := d.reload(files); isUnlogged(err, before, files) {
		d.logRefusal(err)
	}
}

// isUnlogged reports whether err is a refusal that the log does not have yet.
func isUnlogged(err error, before *state, files fingerprint) bool {
	return err != nil && (before.refusal == nil || before.refusal.Error() != err.Error() || !maps.Equal(files, before.files))
}
