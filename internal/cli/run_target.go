package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/launch"
)

type runFlags struct{ model, agent, caFile string }

// target works out from the config what the client needs to know, or why it could not work.
func (f runFlags) target(cfg *config.Config, client launch.Client) (*launch.Target, error) {
	address, err := url.Parse(statusURL(cfg))
	if err != nil {
		return nil, err
	}
	t := &launch.Target{URL: address, Agent: cmp.Or(f.agent, client.Agent), Model: f.model}
	if err := chooseRunModel(t, cfg, client); err != nil {
		return nil, err
	}
	if cfg.TLSCert != "" {
		if t.CAFile, err = runAuthority(f.caFile, cfg.TLSCert); err != nil {
			return nil, err
		}
	}
	switch {
	case cfg.TLSClientCA != "":
		err = findRunCertificate(t, cfg, client)
	case cfg.HasKeys():
		err = findRunKey(t, cfg, f.agent != "")
	}
	return t, err
}

// chooseRunModel leaves the choice to the client if a pattern covers its default, which changes from
// release to release. Otherwise that would be a 404, so it takes the first name of the client's vendor, or else the first.
func chooseRunModel(t *launch.Target, cfg *config.Config, client launch.Client) error {
	t.Models = slices.DeleteFunc(slices.Clone(cfg.Names()), func(name string) bool { return strings.Contains(name, "*") })
	if _, covered := cfg.Resolve(client.DefaultPrefix); t.Model == "" && !covered {
		if len(t.Models) == 0 {
			return fmt.Errorf("give %s a model with --model: the config has only the patterns %s", client.Program, strings.Join(cfg.Names(), ", "))
		}
		vendor, _, _ := strings.Cut(client.DefaultPrefix, "-")
		t.Model = t.Models[max(0, slices.IndexFunc(t.Models, func(name string) bool { return strings.HasPrefix(name, vendor) }))]
	}
	seats := cfg.Seats
	if t.Model != "" {
		ladder, ok := cfg.Resolve(t.Model)
		if !ok {
			return fmt.Errorf("no seat, pool or alias is named %q: the config has %s", t.Model, strings.Join(cfg.Names(), ", "))
		}
		seats, t.Window = nil, ladder.Steps[0][0].Seat.ContextWindow
		for _, rung := range slices.Concat(ladder.Steps...) {
			seats = append(seats, rung.Seat)
		}
	}
	t.UsesLogin = slices.ContainsFunc(seats, func(s *config.Seat) bool { return s.ForwardsAuth(client.Dialect) })
	t.OnlyAnthropic = !slices.ContainsFunc(seats, func(s *config.Seat) bool { return s.Provider != "anthropic" })
	return nil
}

// runAuthority returns the file named, else the one that proxyd certs makes, else "" for the system's authorities.
func runAuthority(named, serverCert string) (string, error) {
	if named != "" {
		return filepath.Abs(named)
	}
	if beside := filepath.Join(filepath.Dir(serverCert), "ca.crt"); isFile(beside) {
		return beside, nil
	}
	return "", nil
}

func findRunCertificate(t *launch.Target, cfg *config.Config, client launch.Client) error {
	if !client.PresentsCertificate {
		return fmt.Errorf("%s cannot present the client certificate that tls_client_ca demands: leave that key out, and give each agent a key", client.Program)
	}
	pair := filepath.Join(filepath.Dir(cfg.TLSClientCA), "agents", t.Agent)
	if t.CertFile, t.KeyFile = pair+".crt", pair+".key"; !isFile(t.CertFile) {
		return fmt.Errorf("tls_client_ca demands a certificate, and %s does not exist: make it with proxyd certs %s, or name another with --agent",
			t.CertFile, shellArgument(t.Agent))
	}
	return nil
}

// findRunKey takes the variable only as a last resort: it is often an admin's key, which would lift the agent's limits.
func findRunKey(t *launch.Target, cfg *config.Config, named bool) error {
	if agent := cfg.Agents[t.Agent]; agent != nil {
		t.Key = agent.Key.Reveal()
	}
	if t.Key == "" && !named {
		t.Key = strings.TrimSpace(os.Getenv(launch.KeyVariable))
	}
	if t.Key == "" {
		return fmt.Errorf("proxyd asks for a key, and agent %q has none: give it one in the config, or name another with --agent", t.Agent)
	}
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
