package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"proxyd/internal/fleet"
	lt "proxyd/internal/ledger/ledgertest"
	"proxyd/internal/llm"
)

// spendFixture is a config file and a running ledger in its state_dir, on 2031-03-30.
func spendFixture(t *testing.T, more ...string) (run func(args ...string) (string, error), node *lt.Node) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "config.yaml")
	lt.Same(t, os.WriteFile(path, []byte(`models: [{name: paid, provider: local, api_base: "http://127.0.0.1:1"}]`+strings.Join(more, "")), 0o600), nil)
	return func(args ...string) (string, error) {
		var out strings.Builder
		cmd := newSpendCommand(&globals{configPath: path})
		cmd.SetArgs(append([]string{"--to", "2031-03-31"}, args...))
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		err := cmd.ExecuteContext(t.Context())
		return out.String(), err
	}, lt.Start(t, fleet.Options{StateDir: filepath.Join(dir, "state")})
}

func TestSpendReports(t *testing.T) {
	run, node := spendFixture(t)
	node.Spend(lt.Capped("codex", llm.NoCap), 1_500_001)
	node.Advance(24 * time.Hour)
	node.Spend(lt.Capped("codex", llm.NoCap), 250_000)
	node.Spend(lt.Capped("prime", llm.NoCap), 7)

	const figures = "requests,estimated_requests,input_tokens,cache_read_tokens,cache_write_tokens,output_tokens,spent_usd\n"
	reports := map[string]string{
		"": `DAY         AGENT  SEAT  REQUESTS  ESTIMATED  INPUT  CACHE READ  CACHE WRITE  OUTPUT  COST
2031-03-30  codex  paid  1         0          10     20          30           40      $1.50
2031-03-31  codex  paid  1         0          10     20          30           40      $0.25
2031-03-31  prime  paid  1         0          10     20          30           40      $0.000007
total                    3         0          30     60          90           120     $1.75
`,
		"--csv --by agent":         "agent," + figures + "codex,2,0,20,40,60,80,1.750001\nprime,1,0,10,20,30,40,0.000007\n",
		"--csv --by seat --days 1": "seat," + figures + "paid,2,0,20,40,60,80,0.250007\n",
		"--seat other":             "Nothing was recorded from 2031-03-02 to 2031-03-31 (UTC).\n",
	}
	check := func() {
		for args, want := range reports {
			got, err := run(strings.Fields(args)...)
			lt.Same(t, err, nil)
			lt.Same(t, got, want)
		}
		got, err := run("--json", "--agent", "prime", "--from", "2031-03-31")
		lt.Same(t, err, nil)
		const sums = `"requests":1,"estimated_requests":0,"input_tokens":10,"cache_read_tokens":20,` +
			`"cache_write_tokens":30,"output_tokens":40,"spent_usd":0.000007}`
		lt.Same(t, strings.Join(strings.Fields(got), ""),
			`{"from":"2031-03-31","to":"2031-03-31","rows":[{"day":"2031-03-31","agent":"prime","seat":"paid",`+sums+`],"total":{`+sums+`}`)
	}
	check()
	lt.Same(t, node.Close(), nil)
	check()
}

func TestSpendKeepsNamesAsText(t *testing.T) {
	run, node := spendFixture(t)
	cells := map[string]string{
		"=1+1": "'=1+1", "  @x": "'  @x", "-2": "'-2", "a;+1": "a;'+1", "a,b": `"a,b"`, "claude-code": "claude-code",
		"\t=1": `\t=1`, "\x1b[2J": `\x1b[2J`, "\u009b\u202e": `\u009b\u202e`,
	}
	for name := range cells {
		node.Spend(lt.Capped(name, llm.NoCap), 1)
	}
	csv, err := run("--csv", "--by", "agent")
	lt.Same(t, err, nil)
	for name, cell := range cells {
		if !strings.Contains(csv, "\n"+cell+",1,") {
			t.Errorf("%q is not the cell %s in:\n%s", name, cell, csv)
		}
	}
	for _, args := range [][]string{nil, {"--json"}} {
		if out, err := run(args...); err != nil || strings.ContainsAny(out, "\t\x1b\u009b\u202e") {
			t.Errorf("spend %v = %q, %v", args, out, err)
		}
	}
}

func TestSpendRefusesBadFlags(t *testing.T) {
	run, _ := spendFixture(t)
	for args, want := range map[string]string{
		"--by colour": `not "colour"`, "--days 0": "--days", "--from yesterday": "not a day",
		"--to 2031-02-30": "not a day", "--from 2031-04-01": "is after", "--json --csv": "csv",
	} {
		if _, err := run(strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("spend %s: %v, want %q", args, err, want)
		}
	}
}

func TestSpendByModelAndSharedCaps(t *testing.T) {
	run, node := spendFixture(t, "\nteams: {web: {monthly_cap_usd: 9}}\nagents: {codex: {team: web}}")
	node.Spend(lt.Capped("codex", llm.NoCap), 7)
	node.Count(lt.Capped("codex", llm.NoCap), "paid", "qwen", lt.Usage())
	out, err := run("--by", "model", "--csv")
	lt.Same(t, err, nil)
	lt.Eventually(t, "the count is stored", func() bool {
		out, _ = run("--by", "model", "--csv")
		return strings.HasSuffix(out, "\n(not recorded),1,0,10,20,30,40,0.000007\nqwen,1,0,10,20,30,40,0.000000\n")
	})
	out, _ = run()
	lt.Same(t, strings.Contains(out, "team web    $0.00        $0.00 of $9.00"), true)
}
