package daemon

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"proxyd/internal/config"
)

// state is what a reload replaces, all at once. It never changes after it is stored.
type state struct {
	config   *config.Config
	keys     config.IssuedKeys // those that config knows
	identity *identity         // nil without TLS
	files    fingerprint       // as they were before the last load, whether or not that was refused
	refusal  error             // why the files on disk are not the ones in use
	restart  []string          // the settings whose change waits for a restart
}

// Reload applies the config, key files and certificates as they are now. Open requests keep the config
// that they began with. On an error the old config goes on serving.
func (d *Daemon) Reload() error {
	d.reloading.Lock()
	defer d.reloading.Unlock()
	if d.inFlight.draining() {
		return errors.New("proxyd is shutting down")
	}
	err := d.reload(d.state.Load().files.again())
	if err != nil {
		d.logRefusal(err)
	}
	return err
}

// reload applies the files, if they still match their fingerprint. The caller holds d.reloading.
func (d *Daemon) reload(files fingerprint) error {
	running := d.state.Load()
	next, err := d.prepare(running, files)
	if err == nil && !maps.Equal(files, files.again()) {
		err = errors.New("a file changed while it was being read")
	}
	if err == nil {
		err = d.seats.Apply(next.config)
	}
	if err != nil {
		kept := *running
		kept.files, kept.refusal = files, err
		d.state.Store(&kept)
		return err
	}
	d.state.Store(next)
	d.log.Info("config reloaded", "seats", len(next.config.Seats))
	if len(next.restart) > 0 {
		d.log.Warn("restart proxyd to apply the change of " + strings.Join(next.restart, ", "))
	}
	d.logWarnings()
	return nil
}

func (d *Daemon) prepare(running *state, files fingerprint) (*state, error) {
	loaded, err := config.Load(d.configFlag)
	if err != nil {
		return nil, err
	}
	if loaded.Path == "" && running.config.Path != "" {
		// Editors remove a file on the way to saving it, and the built-in config has no keys and no private seats.
		return nil, fmt.Errorf("%s is gone: restore it, or restart proxyd to use the built-in config", running.config.Path)
	}
	loaded = loaded.WithIssuedKeys(running.keys)
	next := &state{keys: running.keys, files: files.of(append([]string{d.configPath}, loaded.Files()...))}
	// Certificates that wait for a restart are loaded too, so that the restart holds no surprise.
	if next.identity, err = loadIdentity(loaded); err != nil {
		return nil, err
	}
	if (next.identity == nil) != (running.identity == nil) {
		next.identity = running.identity
	}
	next.config, next.restart = keepFixed(loaded, running.config)
	return next, checkGuard(running.config, loaded, next.config, d.exposed)
}

// keepFixed returns loaded with the running values of what only a restart can change, and names those that differ.
func keepFixed(loaded, running *config.Config) (*config.Config, []string) {
	next := *loaded
	var changed []string
	keep(&changed, "host", &next.Host, running.Host)
	keep(&changed, "port", &next.Port, running.Port)
	keep(&changed, "state_dir", &next.StateDir, running.StateDir)
	keep(&changed, "store", &next.Store, running.Store)
	if (next.TLSCert == "") != (running.TLSCert == "") {
		keep(&changed, "tls_cert", &next.TLSCert, running.TLSCert)
		keep(&changed, "tls_key", &next.TLSKey, running.TLSKey)
		keep(&changed, "tls_client_ca", &next.TLSClientCA, running.TLSClientCA)
	}
	return &next, changed
}

func keep[T comparable](changed *[]string, name string, setting *T, running T) {
	if *setting != running {
		*changed, *setting = append(*changed, name), running
	}
}

// checkGuard refuses a file that is safe on the listener it describes but not on the one that is open.
// The config next is loaded, as keepFixed left it.
func checkGuard(running, loaded, next *config.Config, exposed bool) error {
	switch {
	case next.Authenticates():
		return nil
	case running.Authenticates() && loaded.Authenticates():
		return errors.New("client certificates need a restart, and until then this config would leave the listener with no keys: restart proxyd to apply it")
	case exposed && (!loaded.AllowAnonymous || running.Authenticates() && loaded.Host != running.Host):
		return fmt.Errorf("proxyd listens on %s until it is restarted, and this config has no keys to guard that address: restart proxyd to apply it", running.Host)
	}
	return nil
}

func (d *Daemon) logRefusal(err error) {
	for problem := range strings.Lines(err.Error()) {
		d.log.Error("config refused, the last good one still serves: " + strings.TrimSpace(problem))
	}
}

func (d *Daemon) logWarnings() {
	for _, warning := range d.Config().Warnings {
		d.log.Warn(warning.String())
	}
	d.warnOfExpiry()
}

func (d *Daemon) warnOfExpiry() {
	expired, expiring := d.Config().CheckCertificates(time.Now())
	for _, problem := range append(expired, expiring...) {
		d.log.Warn(problem.String())
	}
}
