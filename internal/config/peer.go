package config

import "regexp"

// The routers whose configs proxyd import reads.
const (
	LiteLLM          = "LiteLLM"
	ClaudeCodeRouter = "claude-code-router"
	CLIProxyAPI      = "CLIProxyAPI"
)

// PeerOf names the other router that a config was written for, or returns "". It goes by the keys
// that only that router has, and does not parse, since not all of them use YAML.
func PeerOf(text string) string {
	for _, sign := range []struct{ pattern, peer string }{
		{`(?m)^["']?models["']?\s*:`, ""},
		{`(?m)^["']?(model_list|litellm_settings|router_settings|general_settings|include)["']?\s*:|["']model_list["']\s*:|\blitellm_params["']?\s*:`, LiteLLM},
		{`(?m)(^|[{,])\s*["']?([Pp]roviders["']?\s*:\s*\[|Router["']?\s*:\s*\{)`, ClaudeCodeRouter},
		{`(?m)^\s*["']?(auth-dir|api-keys|remote-management|openai-compatibility|(claude|codex|gemini|vertex|xai)-api-key)["']?\s*:`, CLIProxyAPI},
	} {
		if regexp.MustCompile(sign.pattern).MatchString(text) {
			return sign.peer
		}
	}
	return ""
}
