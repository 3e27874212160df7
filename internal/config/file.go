package config

import _ "embed" // for the schema

// Schema is the JSON Schema of the file, for editors. A test holds it to the types below.
//
//go:embed schema.json
var Schema string

// configFile is the file as written.
type configFile struct {
	Models         opt[list[seatFile]] `yaml:"models"`
	Fallbacks      table[list[string]] `yaml:"fallbacks"`
	Pools          table[list[string]] `yaml:"pools"`
	Aliases        table[string]       `yaml:"model_aliases"`
	Agents         table[agentFile]    `yaml:"agents"`
	Host           opt[string]         `yaml:"host"`
	Port           opt[port]           `yaml:"port"`
	StateDir       opt[string]         `yaml:"state_dir"`
	Store          opt[string]         `yaml:"store"`
	Banner         opt[bool]           `yaml:"banner"`
	AllowAnonymous opt[bool]           `yaml:"allow_anonymous"`
	ForeignTools   list[string]        `yaml:"foreign_tools"`
	TLSCert        opt[string]         `yaml:"tls_cert"`
	TLSKey         opt[string]         `yaml:"tls_key"`
	TLSClientCA    opt[string]         `yaml:"tls_client_ca"`
	MTLSCert       opt[string]         `yaml:"mtls_cert"`
	MTLSKey        opt[string]         `yaml:"mtls_key"`
	MTLSCA         opt[string]         `yaml:"mtls_ca"`
}

type seatFile struct {
	Name           opt[string]     `yaml:"name"`
	Provider       opt[string]     `yaml:"provider"`
	APIModel       opt[string]     `yaml:"api_model"`
	APIBase        opt[string]     `yaml:"api_base"`
	Dialect        opt[string]     `yaml:"dialect"`
	Headers        table[string]   `yaml:"headers"`
	Quirks         opt[quirksFile] `yaml:"quirks"`
	APIKey         opt[string]     `yaml:"api_key"`
	APIKeyEnv      opt[string]     `yaml:"api_key_env"`
	APIKeyFile     opt[string]     `yaml:"api_key_file"`
	APIKeyCmd      opt[string]     `yaml:"api_key_cmd"`
	ForwardAuth    opt[bool]       `yaml:"forward_auth"`
	HostTools      opt[bool]       `yaml:"host_tools"`
	Private        opt[bool]       `yaml:"private"`
	Vision         opt[bool]       `yaml:"vision"`
	TrimHistory    opt[bool]       `yaml:"trim_history"`
	MTLS           opt[bool]       `yaml:"mtls"`
	ContextWindow  opt[count]      `yaml:"context_window"`
	MaxTokens      opt[count]      `yaml:"max_tokens"`
	MaxConcurrency opt[count]      `yaml:"max_concurrency"`
	TTFBTimeout    opt[seconds]    `yaml:"ttfb_timeout_secs"`
	ReadTimeout    opt[seconds]    `yaml:"read_timeout_secs"`
	Price          opt[priceFile]  `yaml:"price"`
}

type priceFile struct {
	Input      opt[dollars] `yaml:"input"`
	Output     opt[dollars] `yaml:"output"`
	CacheRead  opt[dollars] `yaml:"cache_read"`
	CacheWrite opt[dollars] `yaml:"cache_write"`
}

// quirksFile has a key for each field of llm.Quirks, after two of its own.
type quirksFile struct {
	Server    opt[string] `yaml:"server"`
	KeyHeader opt[string] `yaml:"key_header"`

	MaxTokensField          opt[string]       `yaml:"max_tokens_field"`
	DefaultMaxTokens        opt[count]        `yaml:"default_max_tokens"`
	Refuses                 opt[list[string]] `yaml:"refuses"`
	Thinking                opt[list[string]] `yaml:"thinking"`
	Efforts                 opt[list[string]] `yaml:"efforts"`
	ReasoningReplay         opt[string]       `yaml:"reasoning_replay"`
	Media                   opt[list[string]] `yaml:"media"`
	SchemaField             opt[string]       `yaml:"schema_field"`
	BodyVersion             opt[string]       `yaml:"body_version"`
	SystemAnywhere          opt[bool]         `yaml:"system_anywhere"`
	FunctionToolsOnly       opt[bool]         `yaml:"function_tools_only"`
	OutputExcludesReasoning opt[bool]         `yaml:"output_excludes_reasoning"`
	Stateless               opt[bool]         `yaml:"stateless"`
	CacheMarkers            opt[bool]         `yaml:"cache_markers"`
	UnsignedThinking        opt[bool]         `yaml:"unsigned_thinking"`
	CountsTokens            opt[bool]         `yaml:"counts_tokens"`
}

type agentFile struct {
	ToolOwner         opt[string]       `yaml:"tool_owner"`
	DailyCap          opt[dollars]      `yaml:"daily_cap_usd"`
	MonthlyCap        opt[dollars]      `yaml:"monthly_cap_usd"`
	RequestsPerMinute opt[count]        `yaml:"requests_per_minute"`
	Models            opt[list[string]] `yaml:"models"`
	Key               opt[string]       `yaml:"key"`
	KeyEnv            opt[string]       `yaml:"key_env"`
	KeyFile           opt[string]       `yaml:"key_file"`
	Admin             opt[bool]         `yaml:"admin"`
	Private           opt[bool]         `yaml:"private"`
	Banner            opt[bool]         `yaml:"banner"`
}
