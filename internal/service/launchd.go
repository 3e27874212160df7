package service

import (
	"fmt"
	"html"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const launchdLabel = "sanctum.proxyd"

func launchd(user User) *Manager {
	file := filepath.Join(user.Home, "Library", "LaunchAgents", launchdLabel+".plist")
	log := filepath.Join(user.Home, "Library", "Logs", "proxyd.log")
	domain := "gui/" + strconv.Itoa(user.UID)
	target := domain + "/" + launchdLabel
	return &Manager{
		File:         file,
		Logs:         "tail -f ~/Library/Logs/proxyd.log",
		StopLimit:    time.Minute,
		AlwaysLimits: true,
		render:       func(job Job) string { return plist(job, log) },
		folders:      []string{filepath.Dir(file), filepath.Dir(log)},
		loaded:       []string{"launchctl", "print", target},
		stop:         []string{"launchctl", "bootout", target},
		start:        [][]string{{"launchctl", "enable", target}, {"launchctl", "bootstrap", domain, file}},
	}
}

func plist(job Job, log string) string {
	var arguments strings.Builder
	for _, argument := range job.Command {
		fmt.Fprintf(&arguments, "    <string>%s</string>\n", html.EscapeString(argument))
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>EnvironmentVariables</key>
  <dict>
    <key>PATH</key><string>%s</string>
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ProcessType</key><string>Interactive</string>
  <key>ExitTimeOut</key><integer>%.0f</integer>
  <key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`, launchdLabel, &arguments, html.EscapeString(job.Path), job.StopTimeout.Seconds(), html.EscapeString(log))
}
