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

// pace says how files are watched. Its two times add up to under the 2 s in which an edit takes effect.
type pace struct {
	poll   time.Duration
	settle time.Duration // how long changed files must stay as they are to count as saved
}

func defaultPace() pace { return pace{poll: time.Second, settle: 600 * time.Millisecond} }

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
func (d *Daemon) watch(ctx context.Context, p pace) {
	poll, daily := time.NewTicker(p.poll), time.NewTicker(24*time.Hour)
	defer poll.Stop()
	defer daily.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-daily.C:
			d.warnOfExpiry()
		case <-poll.C:
			d.follow(ctx, p.settle)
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
	select {
	case <-ctx.Done():
		return
	case <-time.After(settle):
	}
	d.reloading.Lock()
	defer d.reloading.Unlock()
	if d.state.Load() != before || !maps.Equal(files, files.again()) {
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
