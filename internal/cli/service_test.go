package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proxyd/internal/service"
)

// serviceFixture runs `proxyd service` in an empty home, with a systemd that only takes notes.
type serviceFixture struct {
	home, config, binary string
	commands             int
}

func newServiceFixture(t *testing.T, configText string) *serviceFixture {
	f := &serviceFixture{home: t.TempDir(), binary: "/opt/bin/proxyd"}
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME"} {
		t.Setenv(name, f.home)
	}
	t.Setenv("SANCTUM_PROXY_CONFIG", "")
	t.Chdir(f.home)
	if configText != "" {
		f.config = "mine.yaml"
		if err := os.WriteFile(f.config, []byte(configText), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func (f *serviceFixture) run(args ...string) (string, error) {
	s := &serviceCommand{
		globals: &globals{configPath: f.config},
		binary:  func() (string, error) { return f.binary, nil },
		run:     func([]string) error { f.commands++; return nil },
	}
	var out strings.Builder
	cmd := s.command()
	s.manager = service.Systemd
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	err := cmd.Execute()
	return out.String(), err
}

func (f *serviceFixture) unit() string {
	text, _ := os.ReadFile(filepath.Join(f.home, "systemd", "user", "proxyd.service"))
	return string(text)
}

func TestServiceInstallsWhatItPrintsAndNoKey(t *testing.T) {
	t.Setenv("MY_SEAT_KEY", "hush-key")
	f := newServiceFixture(t, `models: [{name: a, provider: local, api_base: "http://127.0.0.1:1", api_key_env: MY_SEAT_KEY}]`)
	printed, err := f.run("print", "--drain-timeout", "30s")
	if err != nil || f.commands > 0 || f.unit() != "" {
		t.Fatalf("print: %v, and ran %d commands", err, f.commands)
	}
	said, err := f.run("install", "--drain-timeout", "30s")
	if err != nil || f.unit() != printed || !strings.Contains(said, "MY_SEAT_KEY") || strings.Contains(said+printed, "hush-key") {
		t.Errorf("install: %v\n%s\n%s", err, said, f.unit())
	}
	if !strings.Contains(printed, "TimeoutStopSec=45") || !strings.Contains(printed, "mine.yaml") || strings.Contains(printed, `"mine.yaml"`) {
		t.Errorf("want a full path to the config, and time for the drain:\n%s", printed)
	}
	if _, err := f.run("uninstall"); err != nil || f.unit() != "" {
		t.Errorf("uninstall: %v", err)
	}
}

func TestServiceDoesNotNameTheDefaultConfig(t *testing.T) {
	said, err := newServiceFixture(t, "").run("print", "--for", "launchd")
	if err != nil || !strings.Contains(said, "KeepAlive") || strings.Contains(said, "--config") {
		t.Errorf("%v\n%s", err, said)
	}
}

func TestServiceRefusesWhatWouldNotStart(t *testing.T) {
	const seat = "models: [{name: a, provider: local, api_base: \"http://127.0.0.1:1\"}]\n"
	for _, c := range []struct{ config, binary, flag, want string }{
		{"modles: []", "/bin/proxyd", "--log-format=text", "modles"},
		{seat + "tls_cert: a.crt\ntls_key: a.key", "/bin/proxyd", "--log-format=text", "tls_cert"},
		{seat, "/tmp/go-build123/b001/exe/proxyd", "--log-format=text", "go install"},
		{seat, "/bin/proxyd", "--log-format=xml", "--log-format"},
	} {
		f := newServiceFixture(t, c.config)
		f.binary = c.binary
		if _, err := f.run("install", c.flag); err == nil || !strings.Contains(err.Error(), c.want) || f.commands > 0 || f.unit() != "" {
			t.Errorf("want a refusal naming %q and nothing done, got %v", c.want, err)
		}
	}
}

func TestAServicesDrainEndsBeforeItsManagerKillsIt(t *testing.T) {
	c := newTeamConfig(t, "")
	for _, want := range []struct{ flags, drain, stop, note string }{
		{"--for launchd", ">45s<", "<integer>60<", ""},
		{"--for launchd --drain-timeout 2m", ">45s<", "<integer>60<", "rather than 2m"},
		{"--for systemd", `"1m45s"`, "TimeoutStopSec=120", ""},
		{"--for systemd --drain-timeout 10m", `"10m0s"`, "TimeoutStopSec=615", "waits only 2m"},
	} {
		out, note := c.run(t, 0, strings.Fields("service print "+want.flags)...)
		if !strings.Contains(out, want.drain) || !strings.Contains(out, want.stop) || !strings.Contains(note, want.note) || (note == "") != (want.note == "") {
			t.Errorf("want %+v, got %s%s", want, out, note)
		}
	}
}
