// Package e2e tests the proxyd binary with other people's programs: the
// vendors' Go SDKs, Claude Code, Codex, Gemini CLI and llama.cpp. Beside it
// are two commands: bench, the benchmark, and soak, the search for leaks.
//
// The coding agents are looked for in the npm prefix that PROXYD_E2E_CLIENTS
// names, by default proxyd-clients in the user's cache folder; .ci/run shows how
// to install them. llama-server and redis-server are looked for on PATH.
// Pass -count=1, since Go's test cache does not see the binary change.
package e2e
