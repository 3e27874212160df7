package service

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

const systemdUnit = "proxyd.service"

func systemd(user User) *Manager {
	folder := filepath.Join(cmp.Or(user.ConfigHome, filepath.Join(user.Home, ".config")), "systemd", "user")
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return &Manager{
		File:      filepath.Join(folder, systemdUnit),
		Logs:      "journalctl --user -u proxyd -f",
		StopLimit: 2 * time.Minute, // what user@.service itself is given
		render:    unit,
		folders:   []string{folder},
		stop:      systemctl("disable", "--now", systemdUnit),
		start:     [][]string{systemctl("daemon-reload"), systemctl("enable", systemdUnit), systemctl("restart", systemdUnit)},
		forget:    [][]string{systemctl("daemon-reload")},
	}
}

func unit(job Job) string {
	words := []string{quoteWord(job.Command[0])}
	for _, argument := range job.Command[1:] {
		// systemd expands variables in the arguments, though not in the program's path.
		words = append(words, quoteWord(strings.ReplaceAll(argument, "$", "$$")))
	}
	return fmt.Sprintf(`[Unit]
Description=proxyd, the LLM router
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=%s
ExecReload=kill -HUP $MAINPID
Environment=%s
EnvironmentFile=-%s
Restart=always
RestartSec=2
KillMode=mixed
TimeoutStopSec=%.0f

[Install]
WantedBy=default.target
`, strings.Join(words, " "), quoteWord("PATH="+job.Path), strings.ReplaceAll(job.EnvFile, "%", "%%"), job.StopTimeout.Seconds())
}

// quoteWord makes text one word of a unit file, with no specifier expanded.
func quoteWord(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(text) + `"`
}
