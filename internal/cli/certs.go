package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"proxyd/internal/certs"
	"proxyd/internal/config"
)

func newCertsCommand(g *globals) *cobra.Command {
	var dir string
	var hosts, agents []string
	cmd := &cobra.Command{
		Use:   "certs [AGENT]...",
		Short: "Make a CA and the certificates for TLS and mutual TLS",
		Long: `Make a certificate authority, a certificate for the listener, and one for each agent named.

Run it again to add an agent or a host, or to renew what ends within 60 days.
It makes only what is missing, and never replaces a key.`,
		Example: "  proxyd certs claude-code --host studio.local\n  proxyd certs prime",
		RunE: func(cmd *cobra.Command, args []string) error {
			configPath, _ := config.Locate(g.configPath)
			folder, err := filepath.Abs(cmp.Or(dir, filepath.Join(filepath.Dir(configPath), "certs")))
			if err != nil {
				return err
			}
			set, err := makeCerts(folder, hosts, append(args, agents...))
			if err != nil {
				return err
			}
			// The config may name these very files, so it is read after they are made. A refused one leaves the default port.
			port := config.DefaultPort
			if cfg, err := g.load(); err == nil {
				port = cmp.Or(cfg.Port, port)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), set.instructions(configPath, port))
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "folder for the files (default certs/ beside the config)")
	cmd.Flags().StringSliceVar(&hosts, "host", nil, "a name or address by which other machines reach this one (repeatable)")
	cmd.Flags().StringSliceVar(&agents, "agent", nil, "an agent, as an argument would name it (repeatable)")
	return cmd
}

// certSet is what one run of the command made or found.
type certSet struct {
	ca, server certs.Pair
	agents     []certs.Pair
	host       string // the one that clients are told to dial
}

func loopbackHosts() []string { return []string{"localhost", "127.0.0.1", "::1"} }

func makeCerts(dir string, hosts, agents []string) (*certSet, error) {
	problems := []error{certs.CheckHosts(hosts)}
	for _, name := range agents {
		problems = append(problems, certs.CheckAgent(name))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	ca, err := certs.Open(dir, time.Now())
	if err != nil {
		return nil, err
	}
	set := &certSet{ca: ca.Pair, host: "localhost"}
	if set.server, err = ca.Server(append(loopbackHosts(), hosts...)); err != nil {
		return nil, err
	}
	for _, host := range slices.Concat(hosts, set.server.Hosts()) {
		if !slices.Contains(loopbackHosts(), host) && !strings.HasPrefix(host, "*") {
			set.host = host
			break
		}
	}
	for _, name := range agents {
		pair, err := ca.Agent(name)
		if err != nil {
			return nil, err
		}
		set.agents = append(set.agents, pair)
	}
	return set, nil
}

func (s *certSet) instructions(configPath string, port int) string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, p := range append([]certs.Pair{s.ca, s.server}, s.agents...) {
		_, _ = fmt.Fprintf(table, "%s\t%s\tuntil %s\n", p.Change, p.CertFile, p.Cert.NotAfter.Format(time.DateOnly))
	}
	_ = table.Flush()
	fmt.Fprintf(&b, "\nThe server certificate is for %s. Add more with --host.\n", strings.Join(s.server.Hosts(), ", "))

	// With no agent's certificate, a client CA would let nobody in.
	issued, _ := os.ReadDir(filepath.Join(filepath.Dir(s.ca.CertFile), "agents"))
	mutual := len(issued) > 0
	// The config's lines are not indented, since YAML would refuse them pasted so.
	fmt.Fprintf(&b, "\nIn %s (turning TLS on takes a restart):\n\n", configPath)
	if s.host != "localhost" {
		b.WriteString("host: 0.0.0.0\n")
	}
	fmt.Fprintf(&b, "tls_cert: %s\ntls_key: %s\n", configValue(s.server.CertFile), configValue(s.server.KeyFile))
	if mutual {
		fmt.Fprintf(&b, "tls_client_ca: %s\n", configValue(s.ca.CertFile))
	}

	url, ca := "https://"+net.JoinHostPort(s.host, strconv.Itoa(port)), shellArgument(s.ca.CertFile)
	for _, agent := range s.agents {
		fmt.Fprintf(&b, agentLines, agent.Cert.Subject.CommonName, shellArgument(url), ca,
			shellArgument(agent.CertFile), shellArgument(agent.KeyFile), shellArgument(url+"/health"))
	}
	if mutual {
		b.WriteString(mutualNotes)
	} else {
		fmt.Fprintf(&b, serverOnlyLines, url, ca)
	}
	return b.String()
}

const agentLines = `
Claude Code, as agent %[1]s:

  export ANTHROPIC_BASE_URL=%[2]s
  export NODE_EXTRA_CA_CERTS=%[3]s
  export CLAUDE_CODE_CLIENT_CERT=%[4]s
  export CLAUDE_CODE_CLIENT_KEY=%[5]s

To try it:

  curl --cacert %[3]s --cert %[4]s --key %[5]s %[6]s
`

const mutualNotes = `
Another machine needs ca.crt and its agent's two files. Keep ca.key here.
Claude Code wants a login or a key too: with neither, set ANTHROPIC_API_KEY to any text.
For a client that cannot present a certificate, such as Codex or Gemini CLI, leave out
tls_client_ca and give each agent a key, or put a second proxyd in between (docs/security.md).
`

const serverOnlyLines = `
Clients dial %[1]s, and trust the CA with:

  export NODE_EXTRA_CA_CERTS=%[2]s   # Claude Code, Gemini CLI
  export CODEX_CA_CERTIFICATE=%[2]s  # Codex

Beyond loopback, agents need keys (proxyd keys add AGENT), or certificates: proxyd certs AGENT
`
