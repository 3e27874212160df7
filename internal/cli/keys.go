package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"proxyd/internal/access"
	"proxyd/internal/config"
	"proxyd/internal/fleet"
	"proxyd/internal/launch"
	"proxyd/internal/route"
)

const (
	maxKeyDays = 36_500
	// keyIDLength is how much of a key's hash names it.
	keyIDLength = 8
)

// keysCommand is what a subcommand of keys works with.
type keysCommand struct {
	cfg      *config.Config
	ring     *access.Keyring
	unsynced error // why the ring may be incomplete
	now      time.Time
	out      terminal
	notes    terminal
}

func newKeysCommand(g *globals) *cobra.Command {
	var (
		days   int
		id     string
		asJSON bool
	)
	add := &cobra.Command{
		Use: "add AGENT", Short: "Print a new key for an agent, once", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("days") && (days < 1 || days > maxKeyDays) {
				return fmt.Errorf("--days is %d: use 1 to %d, or leave it out for a key that does not expire", days, maxKeyDays)
			}
			return withKeys(cmd, g, func(k *keysCommand) error { return k.add(args[0], time.Duration(days)*24*time.Hour) })
		},
	}
	add.Flags().IntVar(&days, "days", 0, "the key expires after this many days (default never)")
	list := &cobra.Command{
		Use: "list", Short: "List the keys that have been issued", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withKeys(cmd, g, func(k *keysCommand) error { return k.list(asJSON) })
		},
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	revoke := &cobra.Command{
		Use: "revoke AGENT", Short: "Revoke an agent's keys", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("id") && id == "" {
				return errors.New("--id is empty: leave it out to revoke all of the agent's keys")
			}
			return withKeys(cmd, g, func(k *keysCommand) error { return k.revoke(args[0], id) })
		},
	}
	revoke.Flags().StringVar(&id, "id", "", "revoke only the key with this id")

	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Issue, list and revoke agents' keys",
		Long: `Issue, list and revoke agents' keys. Only their hashes are stored.

A change reaches every running node within two seconds.
The first key turns authentication on, and revoking the last does not turn it off.`,
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	cmd.AddCommand(add, list, revoke)
	return cmd
}

func withKeys(cmd *cobra.Command, g *globals, do func(*keysCommand) error) error {
	cfg, err := config.LoadSettings(g.configPath)
	if err != nil {
		return err
	}
	var shared access.KeyStore
	if cfg.Store != "" {
		nodes, err := fleet.Join(fleet.OptionsOf(cfg))
		if err != nil {
			return err
		}
		defer nodes.Close()
		shared = nodes.Keys()
	}
	k := &keysCommand{cfg: cfg, ring: access.NewKeyring(cfg.StateDir, shared, nil), now: time.Now(),
		out: newTerminal(cmd.OutOrStdout()), notes: newTerminal(cmd.ErrOrStderr())}
	defer k.ring.Close()
	_, k.unsynced = k.ring.Sync()
	return do(k)
}

func (k *keysCommand) note(format string, args ...any) {
	k.notes.wrap(phrase{}, phrase{inkDim, fmt.Sprintf(format, args...)})
}

func (k *keysCommand) add(agent string, lifetime time.Duration) error {
	if agent == "" || agent != strings.TrimSpace(agent) || agent != route.Printable(agent) || len(agent) > access.MaxAgentName {
		return fmt.Errorf("an agent's name is 1 to %d bytes of visible characters, with no space at either end", access.MaxAgentName)
	}
	if k.unsynced != nil {
		return fmt.Errorf("no key was issued: %w", k.unsynced)
	}
	first := len(k.ring.Keys()) == 0
	key, err := k.ring.Issue(agent, k.now, lifetime)
	if err != nil {
		return fmt.Errorf("no key was issued: %w", err)
	}
	if _, err := fmt.Fprintln(k.out.w, key.Reveal()); err != nil {
		return err
	}
	k.note("This key for %s is shown only now.", agent)
	if k.cfg.Agents != nil && k.cfg.Agents[agent] == nil {
		k.note("The config has no entry for %s under agents, so it shares the entry %q.", agent, config.DefaultAgent)
	}
	if first {
		k.note("Every caller now needs a key. The console, and proxyd status through $%s, need that of an agent with admin: true.", launch.KeyVariable)
	}
	if _, err := k.ring.Sync(); err != nil {
		k.note("Other nodes learn of it once this node's daemon reaches the store: %v", err)
	}
	return nil
}

// listedKey is a row of keys list. Its JSON is a public format.
type listedKey struct {
	Agent   string    `json:"agent"`
	ID      string    `json:"id"`
	State   string    `json:"state"`
	Issued  time.Time `json:"issued"`
	Expires time.Time `json:"expires,omitzero"`
	Revoked time.Time `json:"revoked,omitzero"`
}

func keyID(key config.IssuedKey) string { return key.Hash[:min(len(key.Hash), keyIDLength)] }

func keyTime(unix int64) time.Time {
	if unix == 0 {
		return time.Time{}
	}
	return time.Unix(unix, 0).UTC()
}

func (k *keysCommand) list(asJSON bool) (err error) {
	const minute = "2006-01-02 15:04"
	listed, rows := []listedKey{}, [][]phrase{}
	for _, key := range slices.SortedFunc(maps.Values(k.ring.Keys()), func(a, b config.IssuedKey) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Issued, b.Issued), cmp.Compare(a.Hash, b.Hash))
	}) {
		l := listedKey{key.Agent, keyID(key), key.State(k.now), keyTime(key.Issued), keyTime(key.Expires), keyTime(key.Revoked)}
		expires := "never"
		if !l.Expires.IsZero() {
			expires = l.Expires.Format(minute)
		}
		listed = append(listed, l)
		rows = append(rows, []phrase{{text: l.Agent}, {text: l.ID}, {text: l.State}, {text: l.Issued.Format(minute)}, {text: expires}})
	}
	switch {
	case asJSON:
		err = k.out.json(map[string][]listedKey{"keys": listed})
	case len(rows) > 0:
		k.out.table([]string{"agent", "id", "state", "issued (UTC)", "expires"}, rows)
	case k.unsynced == nil:
		k.note("No key has been issued. Make one with: proxyd keys add AGENT")
	}
	if k.unsynced != nil {
		return fmt.Errorf("this list may be incomplete: %w", k.unsynced)
	}
	return err
}

// revoke does what it can while the store is away, since the key may have leaked.
func (k *keysCommand) revoke(agent, id string) error {
	var named []config.IssuedKey
	for _, key := range k.ring.Keys() {
		if key.Agent == agent && (id == "" || id == keyID(key)) {
			named = append(named, key)
		}
	}
	if entry := k.cfg.Agents[agent]; entry != nil && entry.Key != "" {
		k.note("The config gives %s a key of its own, which works until you remove it there.", agent)
	}
	if len(named) == 0 {
		return errors.Join(fmt.Errorf("nothing was revoked: no such key was issued to %q (see proxyd keys list)", agent), k.unsynced)
	}
	named = slices.DeleteFunc(named, func(key config.IssuedKey) bool { return key.Revoked != 0 })
	if err := k.ring.Revoke(named, k.now); err != nil {
		return fmt.Errorf("nothing was revoked: %w", err)
	}
	for _, key := range named {
		k.out.line(phrase{text: fmt.Sprintf("Revoked key %s of %s.", keyID(key), agent)})
	}
	if _, err := k.ring.Sync(); err != nil || k.unsynced != nil {
		return fmt.Errorf("revoked on this node only, until its daemon reaches the store; run this on the other nodes too: %w", cmp.Or(err, k.unsynced))
	}
	if len(named) == 0 {
		k.out.line(phrase{text: "Already revoked."})
	}
	return nil
}
