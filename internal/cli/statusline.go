package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"proxyd/internal/access"
	"proxyd/internal/config"
	"proxyd/internal/launch"
	"proxyd/internal/llm"
	"proxyd/internal/proxy"
	"proxyd/internal/route"
)

// statusLineWait leaves a distant server time for a TLS handshake.
const statusLineWait = 500 * time.Millisecond

func newStatusLineCommand(g *globals) *cobra.Command {
	var after string
	cmd := &cobra.Command{
		Use:   "statusline",
		Short: "Print who is answering, for Claude Code's status line",
		Long: `Print who is answering a Claude Code session, why if it was diverted, the quota and the real cost.

It reads Claude Code's status JSON. It asks the proxyd in $ANTHROPIC_BASE_URL, with Claude Code's own key,
or else the one of the config. It always exits 0. proxyd run claude sets it up for you.`,
		Run: func(cmd *cobra.Command, _ []string) {
			input := readStatusInput(cmd.InOrStdin())
			var own []byte
			var running sync.WaitGroup
			if after != "" {
				running.Go(func() { own = ownStatusLine(cmd.Context(), after, input) })
			}
			var status struct {
				Session string `json:"session_id"`
			}
			_ = json.Unmarshal(input, &status) // without a session, the line has only the agent's spend
			line := statusLine(askMe(cmd.Context(), g, status.Session))
			running.Wait()
			_, _ = cmd.OutOrStdout().Write(own)
			// Claude Code reads through a pipe, and shows colours all the same.
			colour := os.Getenv("CLAUDECODE") != "" && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
			terminal{w: cmd.OutOrStdout(), colour: colour}.line(line...)
		},
	}
	cmd.Flags().StringVar(&after, "after", "", "your own status line: a shell `command` that gets the same input, and whose output goes first")
	cmd.FParseErrWhitelist.UnknownFlags = true
	return cmd
}

// readStatusInput returns one JSON value, without waiting for the pipe to close, or nothing.
func readStatusInput(in io.Reader) (input json.RawMessage) {
	if file, ok := in.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		_ = json.NewDecoder(io.LimitReader(in, maxJSONBytes)).Decode(&input)
	}
	return input
}

// ownStatusLine returns the whole lines that the user's command prints, whether or not it fails.
func ownStatusLine(ctx context.Context, command string, input []byte) []byte {
	shell := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	if runtime.GOOS == "windows" { // Claude Code runs these in Git Bash
		shell = exec.CommandContext(ctx, "bash", "-c", command)
	}
	shell.Stdin, shell.WaitDelay = strings.NewReader(string(input)+"\n"), statusLineWait
	output, _ := shell.Output()
	if text := strings.TrimRight(string(output), "\r\n"); text != "" {
		return []byte(text + "\n")
	}
	return nil
}

// askMe asks as Claude Code would, so that the daemon takes it for the same agent.
func askMe(ctx context.Context, g *globals, session string) (*proxy.Me, error) {
	target, header := launch.ClaudeCodeCaller(os.Getenv)
	if target.URL == nil {
		cfg, err := g.load()
		if err != nil {
			return nil, err
		}
		target.Agent = cmp.Or(header.Get("X-Sanctum-Agent"), access.ClaudeCode)
		if target.URL, err = url.Parse(daemonURL(cfg)); err != nil {
			return nil, err
		}
		_ = runFlags{}.findCredentials(target, cfg, launch.ClaudeCode()) // the headers may have a key, and else the daemon will refuse
		if target.Key != "" && !holdsKey(header, cfg) {
			header.Set("X-Sanctum-Key", target.Key)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, statusLineWait)
	defer cancel()
	var me proxy.Me
	_, err := askDaemon(ctx, target, "/me?session="+url.QueryEscape(session), header, &me)
	if err == nil && me.Agent == "" {
		err = errNotProxyd
	}
	return &me, err
}

// holdsKey reports whether Claude Code has a proxyd key of its own, which the config's would displace.
func holdsKey(h http.Header, cfg *config.Config) bool {
	return slices.ContainsFunc([]string{h.Get("X-Sanctum-Key"), h.Get("X-Api-Key"), strings.TrimPrefix(h.Get("Authorization"), "Bearer ")}, func(key string) bool {
		return cfg.AgentByKey(key) != nil || strings.HasPrefix(key, access.KeyPrefix)
	})
}

// statusLineCommand is the command line for Claude Code's settings.
func statusLineCommand(after string) string {
	command := "proxyd statusline"
	if self, err := os.Executable(); err == nil {
		command = shellArgument(filepath.ToSlash(self)) + " statusline"
	}
	if after != "" {
		command += " --after " + shellArgument(after)
	}
	return command
}

// statusLine puts the cost before the reasons, which can be long: Claude Code cuts the line at the window's edge.
func statusLine(me *proxy.Me, err error) []phrase {
	if refusal, ok := errors.AsType[*llm.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return []phrase{{inkDim, "proxyd · key not accepted"}}
	}
	if err != nil {
		return []phrase{{inkDim, "proxyd · no status"}}
	}
	var line []phrase
	add := func(style ink, text string) {
		if len(line) > 0 {
			line = append(line, phrase{inkDim, " · "})
		}
		line = append(line, phrase{style, text})
	}
	s := cmp.Or(me.Session, &proxy.MySession{})
	seated := s.Seated
	var why phrase
	if strings.Contains(seated, "*") { // the pattern says less than the model that it stood for
		seated = cmp.Or(s.Model, seated)
	}
	switch {
	case seated == "":
		add(inkDim, "proxyd")
	case seated == route.None:
		add(inkRed, "no seat answered")
		why = phrase{inkRed, s.Why}
	case s.Diverted:
		add(inkYellow, seated)
		why = phrase{inkYellow, "diverted: " + s.Why}
	default:
		add(inkGreen, dotted(seated, labelled("rule", s.Rule)))
	}
	for _, window := range s.Quota {
		if text := fmt.Sprintf("%s %.0f%%", window.Name, window.UsedPct); window.NearlySpent() {
			add(inkYellow, text)
		} else if window.Binds() {
			add(inkPlain, text)
		}
	}
	if me.Session != nil {
		add(inkPlain, cents(s.Spent))
	}
	if why.text != "" {
		add(why.ink, why.text)
	}
	switch {
	case me.Spent == nil:
		add(inkDim, "today's spend is not known")
	case me.Cap != nil:
		add(inkDim, "today "+cents(*me.Spent)+" of "+cents(*me.Cap))
	case me.Session == nil:
		add(inkDim, "today "+cents(*me.Spent))
	}
	return line
}

// cents never shows a cost as nothing.
func cents(usd float64) string {
	if usd > 0 && usd < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}
