package service

import (
	"encoding/xml"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func awkwardJob() Job {
	return Job{
		Command:     []string{"/opt/my $tools/proxyd", "serve", "--config", `/home/a&b/100% "<$HOME>".yaml`},
		Path:        "/usr/bin:/opt/my tools",
		EnvFile:     "/home/100%/env",
		StopTimeout: 135 * time.Second,
	}
}

// fakeManager stands in for systemctl and launchctl.
type fakeManager struct {
	ran    []string
	loaded bool
	broken string // the command that fails
}

func (f *fakeManager) run(command []string) error {
	verb := command[1]
	if verb == "--user" {
		verb = command[2]
	}
	switch {
	case verb == f.broken, verb == "print" && !f.loaded, verb == "bootstrap" && f.loaded:
		return errors.New(verb + " failed")
	case verb == "print":
		return nil
	case verb == "bootstrap", verb == "bootout":
		f.loaded = verb == "bootstrap"
	}
	f.ran = append(f.ran, verb)
	return nil
}

func newManager(t *testing.T, name string) *Manager {
	t.Helper()
	m, err := New(name, User{Home: t.TempDir(), UID: 501})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestUnitKeepsAwkwardPathsLiteral(t *testing.T) {
	text := unit(awkwardJob())
	for _, line := range []string{
		`ExecStart="/opt/my $tools/proxyd" "serve" "--config" "/home/a&b/100%% \"<$$HOME>\".yaml"`,
		`Environment="PATH=/usr/bin:/opt/my tools"`,
		"EnvironmentFile=-/home/100%%/env",
		"Restart=always",
		"TimeoutStopSec=135",
	} {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("no line %s in:\n%s", line, text)
		}
	}
}

func TestPlistKeepsAwkwardPathsLiteral(t *testing.T) {
	text := plist(awkwardJob(), "/tmp/log")
	var parsed struct {
		Arguments []string `xml:"dict>array>string"`
		Timeout   int      `xml:"dict>integer"`
	}
	if err := xml.Unmarshal([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	if !cmp.Equal(parsed.Arguments, awkwardJob().Command) || parsed.Timeout != 135 || !strings.Contains(text, "<key>KeepAlive</key><true/>") {
		t.Errorf("read %+v from:\n%s", parsed, text)
	}
}

func TestALineBreakCannotAddASetting(t *testing.T) {
	job := awkwardJob()
	job.EnvFile = "/a\nUser=root"
	if text, err := newManager(t, Systemd).Render(job); err == nil {
		t.Errorf("rendered:\n%s", text)
	}
}

func TestInstallAgainThenUninstall(t *testing.T) {
	for name, want := range map[string]string{
		Systemd: "daemon-reload enable restart daemon-reload enable restart disable daemon-reload",
		Launchd: "enable bootstrap bootout enable bootstrap bootout",
	} {
		t.Run(name, func(t *testing.T) {
			m, fake, job := newManager(t, name), &fakeManager{}, awkwardJob()
			if backup, err := m.Install(job, fake.run); err != nil || backup != "" {
				t.Fatal(backup, err)
			}
			job.Path = "/bin"
			backup, err := m.Install(job, fake.run)
			if err != nil {
				t.Fatal(err)
			}
			for path, job := range map[string]Job{backup: awkwardJob(), m.File: job} {
				if text, err := os.ReadFile(path); err != nil || string(text) != m.render(job) {
					t.Errorf("%s holds %s (%v)", path, text, err)
				}
			}
			for _, wantFound := range []bool{true, false} {
				if found, err := m.Uninstall(fake.run); err != nil || found != wantFound {
					t.Errorf("Uninstall = %v, %v; want %v", found, err, wantFound)
				}
			}
			if got := strings.Join(fake.ran, " "); got != want {
				t.Errorf("ran %q, want %q", got, want)
			}
		})
	}
}

func TestTheManagersFailuresAreReported(t *testing.T) {
	m := newManager(t, Systemd)
	if _, err := m.Install(awkwardJob(), (&fakeManager{broken: "restart"}).run); err == nil || !strings.Contains(err.Error(), "restart failed") {
		t.Errorf("Install = %v", err)
	}
	if _, err := m.Uninstall((&fakeManager{broken: "disable"}).run); err == nil {
		t.Error("Uninstall hid the failure")
	}
	if _, err := os.Stat(m.File); err != nil {
		t.Errorf("a service that may still run lost its file: %v", err)
	}
	if _, err := New(Native("windows"), User{}); err == nil {
		t.Error("Windows was given a manager")
	}
}
