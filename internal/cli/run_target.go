package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proxyd/internal/certs"
	"proxyd/internal/config"
	"proxyd/internal/launch"
	"proxyd/internal/llm"
	"proxyd/internal/proxy"
	"proxyd/internal/route"
)

type runFlags struct{ model, agent, caFile, url string }

// outliner describes a model, from the config or by asking a server.
type outliner func(model string) (route.Outline, error)

// localTarget works out from the config what the client needs to know, or why it could not work.
func (f runFlags) localTarget(t *launch.Target, cfg *config.Config, client launch.Client) (err error) {
	if t.URL, err = url.Parse(daemonURL(cfg)); err != nil {
		return err
	}
	if err := f.findCredentials(t, cfg, client); err != nil {
		return err
	}
	agent := cmp.Or(cfg.AgentByKey(t.Key), cfg.Agent(t.Agent))
	if cfg.HasKeys() && cfg.AgentByKey(t.Key) == nil { // whose an issued key is, only the daemon knows
		agent = &config.Agent{}
	}
	return chooseRunModel(t, client, func(model string) (route.Outline, error) {
		return route.OutlineOf(cfg, agent, model, client.Dialect), nil
	})
}

// sharedTarget asks the server at --url instead, and reads no config.
func (f runFlags) sharedTarget(ctx context.Context, t *launch.Target, client launch.Client) (err error) {
	t.URL, err = url.Parse(strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(f.url, "/"), "/v1"), "/ui"))
	if err != nil || t.URL.Host == "" || t.URL.Scheme != "http" && t.URL.Scheme != "https" {
		return fmt.Errorf("--url %q must start with http:// or https://", f.url)
	}
	if f.caFile != "" {
		if t.CAFile, err = filepath.Abs(f.caFile); err != nil {
			return err
		}
	}
	if client.PresentsCertificate {
		t.CertFile, t.KeyFile = os.Getenv("CLAUDE_CODE_CLIENT_CERT"), os.Getenv("CLAUDE_CODE_CLIENT_KEY")
	}
	t.Key = keyInEnvironment()
	return chooseRunModel(t, client, func(model string) (outline route.Outline, err error) {
		_, err = askDaemon(ctx, t, "/me/outline?"+url.Values{"model": {model}, "dialect": {client.Dialect}}.Encode(), agentHeader(t), &outline)
		switch refusal, refused := errors.AsType[*llm.Error](err); {
		case err == nil:
			return outline, nil
		case refused && refusal.Status == http.StatusUnauthorized:
			return outline, keyRefused(t, refusal)
		case refused && refusal.Status == http.StatusNotFound:
			return outline, fmt.Errorf("what listens at %s is not proxyd, or is too old for --url", t.URL)
		}
		return outline, fmt.Errorf("ask %s: %w", t.URL, err)
	})
}

func (f runFlags) findCredentials(t *launch.Target, cfg *config.Config, client launch.Client) (err error) {
	if cfg.TLSCert != "" {
		if t.CAFile, err = runAuthority(f.caFile, cfg.TLSCert); err != nil {
			return err
		}
	}
	switch {
	case cfg.TLSClientCA != "":
		return findRunCertificate(t, cfg, client)
	case cfg.HasKeys():
		return findRunKey(t, cfg, f.agent != "")
	}
	return nil
}

// chooseRunModel leaves the choice to the client if a pattern covers its default, which changes from
// release to release. Otherwise that would be a 404, so it takes the first name of the client's vendor, or else the first.
func chooseRunModel(t *launch.Target, client launch.Client, outlineOf outliner) error {
	o, err := outlineOf(cmp.Or(t.Model, client.DefaultPrefix))
	if err != nil {
		return err
	}
	t.Models = slices.DeleteFunc(slices.Clone(o.Names), func(name string) bool { return strings.Contains(name, "*") })
	switch {
	case o.Known && t.Model != "":
	case o.Known: // the client may go on to any of the seats
		window := o.Window
		o, err = outlineOf("")
		o.Window = window
	case t.Model != "":
		return fmt.Errorf("no seat, pool or alias is named %q: the config has %s", t.Model, route.Printable(strings.Join(o.Names, ", ")))
	case len(t.Models) == 0:
		return fmt.Errorf("give %s a model with --model: the config has only the patterns %s", client.Program, route.Printable(strings.Join(o.Names, ", ")))
	default:
		vendor, _, _ := strings.Cut(client.DefaultPrefix, "-")
		t.Model = t.Models[max(0, slices.IndexFunc(t.Models, func(name string) bool { return strings.HasPrefix(name, vendor) }))]
		o, err = outlineOf(t.Model)
	}
	t.Window, t.UsesLogin, t.UsesChatGPT, t.OnlyAnthropic = o.Window, o.UsesLogin, o.UsesChatGPT, o.OnlyAnthropic
	return err
}

// runAuthority returns the file named, else the one that proxyd certs makes, else "" for the system's authorities.
func runAuthority(named, serverCert string) (string, error) {
	if named != "" {
		return filepath.Abs(named)
	}
	if beside := certs.AuthorityFiles(filepath.Dir(serverCert)).CertFile; isFile(beside) {
		return beside, nil
	}
	return "", nil
}

func findRunCertificate(t *launch.Target, cfg *config.Config, client launch.Client) error {
	if !client.PresentsCertificate {
		return fmt.Errorf("%s cannot present the client certificate that tls_client_ca demands: leave that key out, and give each agent a key", client.Program)
	}
	pair := certs.AgentFiles(filepath.Dir(cfg.TLSClientCA), t.Agent)
	if t.CertFile, t.KeyFile = pair.CertFile, pair.KeyFile; !isFile(t.CertFile) {
		return fmt.Errorf("tls_client_ca demands a certificate, and %s does not exist: make it with proxyd certs %s, or name another with --agent",
			t.CertFile, shellArgument(t.Agent))
	}
	return nil
}

// findRunKey takes the variable only as a last resort: it is often an admin's key, which would lift the agent's limits.
// With --agent it must not be a key that the config gives to another.
func findRunKey(t *launch.Target, cfg *config.Config, named bool) error {
	if agent := cfg.Agents[t.Agent]; agent != nil {
		t.Key = agent.Key.Reveal()
	}
	if key := keyInEnvironment(); t.Key == "" && (!named || cfg.AgentByKey(key) == nil) {
		t.Key = key
	}
	if t.Key == "" {
		return fmt.Errorf("proxyd asks for a key, and agent %q has none. %s", t.Agent, howToGetAKey(t.Agent))
	}
	return nil
}

func agentHeader(t *launch.Target) http.Header {
	return http.Header{"X-Sanctum-Agent": {t.Agent}, "X-Sanctum-Key": {t.Key}}
}

func keyRefused(t *launch.Target, refusal *llm.Error) error {
	return fmt.Errorf("%s answered %s. %s", t.URL, refusal.Message, howToGetAKey(t.Agent))
}

func howToGetAKey(agent string) string {
	return "Make one with proxyd keys add " + shellArgument(agent) + ", and put it in $" + launch.KeyVariable
}

// checkRunKey asks whose key it is, since an issued one is not in the config. Named is the value of --agent.
func checkRunKey(ctx context.Context, t *launch.Target, named string) error {
	if t.Key == "" {
		return nil
	}
	var me proxy.Me
	_, err := askDaemon(ctx, t, "/me", agentHeader(t), &me)
	if refusal, ok := errors.AsType[*llm.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return keyRefused(t, refusal)
	}
	if err == nil && named != "" && me.Agent != named {
		return fmt.Errorf("$%s is the key of %q, not of %q. %s", launch.KeyVariable, me.Agent, named, howToGetAKey(named))
	}
	return nil // any other fault need not keep the agent from free seats
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
