// Package service runs proxyd under the user's own launchd or systemd.
package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Job describes the process to keep running. It carries no keys: its file is not a secret.
type Job struct {
	Command     []string      // an absolute path, then the arguments
	Path        string        // $PATH, by which api_key_cmd finds its programs
	EnvFile     string        // optional NAME=value lines; systemd only
	StopTimeout time.Duration // how long the manager waits after SIGTERM
}

// User says whose service it is.
type User struct {
	Home       string
	ConfigHome string // $XDG_CONFIG_HOME, or empty
	UID        int
}

// Runner runs one of the service manager's commands.
type Runner func(command []string) error

// Manager is a service manager, as seen by one user.
type Manager struct {
	File string // the job's definition
	Logs string // the command that shows the log
	// StopLimit is how long the manager lets a job take to stop when the machine shuts down, whatever the job asks for.
	StopLimit time.Duration
	// AlwaysLimits is set if that holds for every other stop too.
	AlwaysLimits bool

	render  func(Job) string
	folders []string   // to exist before the job starts
	loaded  []string   // succeeds while the job is loaded; nil if start and stop work either way
	stop    []string   // returns once the job is told to end
	start   [][]string // start the job, or restart it, and keep it on across logins
	forget  [][]string // once the file is gone
}

// The names of the managers.
const (
	Launchd = "launchd"
	Systemd = "systemd"
)

// Native names the manager of the operating system goos, or is empty if it has neither.
func Native(goos string) string {
	switch goos {
	case "darwin":
		return Launchd
	case "linux":
		return Systemd
	}
	return ""
}

// New returns the manager of that name.
func New(name string, user User) (*Manager, error) {
	switch name {
	case Launchd:
		return launchd(user), nil
	case Systemd:
		return systemd(user), nil
	case "":
		return nil, errors.New("this system has neither launchd nor systemd: have its own service manager run `proxyd serve`")
	}
	return nil, fmt.Errorf("unknown service manager %q: use %s or %s", name, Launchd, Systemd)
}

// Render returns the job's definition.
func (m *Manager) Render(job Job) (string, error) {
	for _, text := range slices.Concat(job.Command, []string{job.Path, job.EnvFile}) {
		if strings.ContainsFunc(text, unicode.IsControl) {
			return "", fmt.Errorf("%q holds a control character, which a service file cannot carry", text)
		}
	}
	return m.render(job), nil
}

// Install writes the definition and starts the job, in place of one that runs. A different
// definition that was there is kept at the path that Install returns.
func (m *Manager) Install(job Job, run Runner) (backup string, err error) {
	text, err := m.Render(job)
	if err != nil {
		return "", err
	}
	for _, folder := range m.folders {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return "", err
		}
	}
	if old, err := os.ReadFile(m.File); err == nil && string(old) != text {
		backup = m.File + ".old"
		if err := os.Rename(m.File, backup); err != nil {
			return "", err
		}
	}
	if err := os.WriteFile(m.File, []byte(text), 0o600); err != nil {
		return backup, err
	}
	if m.loaded != nil && run(m.loaded) == nil {
		err = m.unload(job.StopTimeout, run)
	}
	if err == nil {
		err = runAll(m.start, run)
	}
	if err != nil {
		return backup, fmt.Errorf("wrote %s, but could not start it: %w", m.File, err)
	}
	return backup, nil
}

// Uninstall stops the job and removes its definition. It reports whether there was one.
func (m *Manager) Uninstall(run Runner) (bool, error) {
	if _, err := os.Lstat(m.File); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if m.loaded == nil || run(m.loaded) == nil {
		if err := run(m.stop); err != nil {
			return true, fmt.Errorf("could not stop the service, so %s stays: %w", m.File, err)
		}
	}
	if err := os.Remove(m.File); err != nil {
		return true, err
	}
	return true, runAll(m.forget, run)
}

// unload stops the job and waits out its drain, during which launchd refuses to load it again.
func (m *Manager) unload(patience time.Duration, run Runner) error {
	stopErr := run(m.stop)
	for deadline := time.Now().Add(patience); run(m.loaded) == nil; time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.Join(errors.New("the running service did not stop"), stopErr)
		}
	}
	return nil
}

func runAll(commands [][]string, run Runner) error {
	for _, command := range commands {
		if err := run(command); err != nil {
			return err
		}
	}
	return nil
}
