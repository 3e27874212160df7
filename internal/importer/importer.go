// Package importer makes a proxyd config from that of another router. Each router has a file that
// reads its settings into a draft. Whatever that file does not read is reported as left.
package importer

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"proxyd/internal/config"
)

// Result is an import. No part of it holds a key.
type Result struct {
	Peer   string // the router whose config was read
	Config string
	// Left is every setting that was not carried. Notes is what was carried with a change, or needs a step by hand.
	Left, Notes []Remark
}

// Remark is about one setting of the other router's file.
type Remark struct{ Path, Text string }

func (r Remark) String() string {
	if r.Path == "" || r.Text == "" {
		return r.Path + r.Text
	}
	return r.Path + ": " + r.Text
}

// ErrNoSeats comes with a Result that says why.
var ErrNoSeats = errors.New("it has no model that proxyd can serve")

// Import reads the config at path. Getenv gives the variables in settings that proxyd cannot read from one.
func Import(path string, getenv func(string) string) (Result, error) {
	text, err := config.ReadText(path)
	if err != nil {
		return Result{}, err
	}
	d := &draft{dir: filepath.Dir(path), getenv: getenv, variables: map[literalKey]string{}, reference: dollarReference}
	peer, read := config.PeerOf(text), d.cliProxyAPI
	switch {
	case strings.HasPrefix(text, "SQLite format"):
		return Result{}, fmt.Errorf("%s is a database, as version 3 of claude-code-router keeps: only its config.json can be imported", path)
	case peer == "":
		return Result{}, fmt.Errorf("%s is not a config of %s, %s or %s", path, config.LiteLLM, config.ClaudeCodeRouter, config.CLIProxyAPI)
	case peer == config.LiteLLM:
		read = d.liteLLM
	case peer == config.ClaudeCodeRouter:
		read = d.claudeCodeRouter
		if text, err = fromJSON5(path, text); err != nil {
			return Result{}, err
		}
	}
	root, err := d.parse(path, text, "")
	if err == nil {
		err = read(root)
	}
	if err != nil {
		return Result{}, err
	}
	r := Result{Peer: peer}
	r.Config, err = d.write(peer)
	for _, file := range d.files {
		file.report(&r)
	}
	if err != nil {
		return r, fmt.Errorf("import %s: %w", path, err)
	}
	return r, nil
}
