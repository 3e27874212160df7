package config

// configFile is the file as written. The tags of these types also make the JSON Schema.
type configFile struct {
	Models         opt[list[seatFile]] `yaml:"models" required:"yes" doc:"The seats: one entry for each backend model"`
	Fallbacks      table[list[string]] `yaml:"fallbacks" doc:"For a seat or pool, the seats to try after it, in order"`
	Pools          table[list[string]] `yaml:"pools" doc:"Names for groups of seats over which conversations spread"`
	Aliases        table[string]       `yaml:"model_aliases" doc:"Other names for a seat or pool; * matches any text"`
	Agents         table[agentFile]    `yaml:"agents" doc:"Keys, limits and rules for each caller; default covers those not listed"`
	Rules          list[ruleFile]      `yaml:"rules" doc:"Send a request elsewhere by what it is; the first rule that matches is used"`
	Sticky         opt[string]         `yaml:"sticky" doc:"task keeps a diverted tool loop on the seat that took it, until the next prompt"`
	Teams          table[teamFile]     `yaml:"teams" doc:"Caps that several agents share"`
	Alerts         list[alertFile]     `yaml:"alerts" doc:"Webhooks that are told when a seat, a cap, a quota or the config changes state"`
	Tracing        opt[bool]           `yaml:"tracing" doc:"Send OpenTelemetry spans, as the standard OTEL_* variables say"`
	Catalogue      opt[string]         `yaml:"catalogue" doc:"A file of prices and sizes, shaped like models.dev's api.json, to lay over the built-in one"`
	Host           opt[string]         `yaml:"host" doc:"The address to listen on; 127.0.0.1 by default"`
	Port           opt[port]           `yaml:"port" doc:"The port to listen on; 4040 by default, and 0 picks a free one"`
	StateDir       opt[string]         `yaml:"state_dir" doc:"Where spend and records are kept; state/ beside the config by default"`
	Store          opt[string]         `yaml:"store" doc:"The redis:// or rediss:// URL of a store that several nodes share"`
	StoreEnv       opt[string]         `yaml:"store_env" doc:"The variable that holds the store's URL"`
	Banner         opt[bool]           `yaml:"banner" doc:"false turns the ROUTE banner off"`
	AllowAnonymous opt[bool]           `yaml:"allow_anonymous" doc:"Listen beyond loopback with neither keys nor client certificates"`
	ForeignTools   list[string]        `yaml:"foreign_tools" doc:"Globs of tool names that no host-tools seat may be given"`
	TLSCert        opt[string]         `yaml:"tls_cert" doc:"The listener's certificate, as a PEM file"`
	TLSKey         opt[string]         `yaml:"tls_key" doc:"The private key of tls_cert"`
	TLSClientCA    opt[string]         `yaml:"tls_client_ca" doc:"Clients must present a certificate that this authority signed"`
	MTLSCert       opt[string]         `yaml:"mtls_cert" doc:"The certificate shown to seats with mtls: true"`
	MTLSKey        opt[string]         `yaml:"mtls_key" doc:"The private key of mtls_cert"`
	MTLSCA         opt[string]         `yaml:"mtls_ca" doc:"The authority trusted for seats with mtls: true"`
}

type seatFile struct {
	Name           opt[string]       `yaml:"name" required:"yes" doc:"What callers ask for; with *, every model that matches"`
	Provider       opt[string]       `yaml:"provider" required:"yes" doc:"Gives the default URL, dialect, quirks and key variable"`
	APIModel       opt[string]       `yaml:"api_model" doc:"The upstream id; the name by default"`
	APIBase        opt[string]       `yaml:"api_base" doc:"The server's URL, with or without /v1"`
	Dialect        opt[string]       `yaml:"dialect" doc:"The protocol that the seat is spoken to in"`
	Headers        table[string]     `yaml:"headers" doc:"Sent with each request"`
	Quirks         opt[quirksFile]   `yaml:"quirks" doc:"Overrides of what proxyd knows of the provider and the model"`
	APIKey         opt[list[string]] `yaml:"api_key" doc:"The seat's key itself, or a list of keys"`
	APIKeyEnv      opt[list[string]] `yaml:"api_key_env" doc:"The variable that holds the key, or a list of them"`
	APIKeyFile     opt[list[string]] `yaml:"api_key_file" doc:"The file that holds the key, or a list of them"`
	APIKeyCmd      opt[string]       `yaml:"api_key_cmd" doc:"A shell command that prints the key"`
	Auth           opt[string]       `yaml:"auth" doc:"Use the machine's cloud credentials in place of a key: aws on bedrock, google on vertex"`
	ForwardAuth    opt[bool]         `yaml:"forward_auth" doc:"Send the caller's own credential, in preference to the key"`
	HostTools      opt[bool]         `yaml:"host_tools" doc:"The seat runs tools itself; true by default on ports 3456 and 6543"`
	Private        opt[bool]         `yaml:"private" doc:"Prompts stay on your machines, and never fall to a seat that is not private"`
	Vision         opt[bool]         `yaml:"vision" doc:"false skips the seat for requests with images"`
	TrimHistory    opt[bool]         `yaml:"trim_history" doc:"As a last resort, cut the middle of a history that fits no seat"`
	MTLS           opt[bool]         `yaml:"mtls" doc:"Present mtls_cert to the seat"`
	ContextWindow  opt[count]        `yaml:"context_window" doc:"The seat's size in tokens"`
	MaxTokens      opt[count]        `yaml:"max_tokens" doc:"The seat's output ceiling"`
	MaxConcurrency opt[count]        `yaml:"max_concurrency" doc:"The most requests that may be open at once"`
	TTFBTimeout    opt[seconds]      `yaml:"ttfb_timeout_secs" doc:"The wait for first content; 120 or 600 by default"`
	ReadTimeout    opt[seconds]      `yaml:"read_timeout_secs" doc:"The longest silence after first content; 300 by default"`
	Price          opt[priceFile]    `yaml:"price" doc:"USD per million tokens"`
	DailyCap       opt[dollars]      `yaml:"daily_cap_usd" doc:"The most that all agents together may spend here in a UTC day"`
	MonthlyCap     opt[dollars]      `yaml:"monthly_cap_usd" doc:"The most that all agents together may spend here in a UTC month"`
	QuotaCeiling   opt[percent]      `yaml:"quota_ceiling_pct" doc:"Skip the seat while any of its quota windows is this full"`
	Retry          opt[wait]         `yaml:"retry_secs" doc:"How long to keep trying after a rate limit, an overload or a lost connection; 0 by default"`
	Mend           opt[Mend]         `yaml:"mend" doc:"Mend and check answers: true, false or full; true by default, except on host-tools seats and at anthropic, openai, gemini and the clouds"`
	Commit         opt[string]       `yaml:"commit" doc:"end holds a stream until it is whole and checked, so that any failure can fall back"`
	Effort         opt[string]       `yaml:"effort" doc:"The level of reasoning to ask for, whatever the request says"`
	ExtraBody      opt[extraBody]    `yaml:"extra_body" doc:"Fields to merge into each request; null removes one"`
	HideSecrets    opt[bool]         `yaml:"hide_secrets" doc:"Keys and tokens in a prompt reach this seat and its fallbacks as placeholders"`
}

type agentFile struct {
	ToolOwner         opt[string]       `yaml:"tool_owner" doc:"client skips every host-tools seat"`
	DailyCap          opt[dollars]      `yaml:"daily_cap_usd" doc:"The most that it may spend in a UTC day"`
	MonthlyCap        opt[dollars]      `yaml:"monthly_cap_usd" doc:"The most that it may spend in a UTC month"`
	TaskCap           opt[dollars]      `yaml:"task_cap_usd" doc:"The most that one prompt may spend, with its tool loop and subagents"`
	Team              opt[string]       `yaml:"team" doc:"The team whose caps it shares"`
	Commit            opt[string]       `yaml:"commit" doc:"end holds each of its streams until it is whole and checked"`
	RequestsPerMinute opt[count]        `yaml:"requests_per_minute" doc:"Its rate limit, and its burst"`
	Models            opt[list[string]] `yaml:"models" doc:"Globs of the seats that it may reach"`
	Key               opt[string]       `yaml:"key" doc:"Its proxyd key; once any agent has one, every caller needs one"`
	KeyEnv            opt[string]       `yaml:"key_env" doc:"The variable that holds its key"`
	KeyFile           opt[string]       `yaml:"key_file" doc:"The file that holds its key"`
	Admin             opt[bool]         `yaml:"admin" doc:"May use /stats, /metrics and the console"`
	Private           opt[bool]         `yaml:"private" doc:"Reaches only private seats"`
	Banner            opt[bool]         `yaml:"banner" doc:"false turns the ROUTE banner off"`
}

type teamFile struct {
	DailyCap   opt[dollars] `yaml:"daily_cap_usd" doc:"The most that its agents together may spend in a UTC day"`
	MonthlyCap opt[dollars] `yaml:"monthly_cap_usd" doc:"The most that its agents together may spend in a UTC month"`
}

type ruleFile struct {
	Name    opt[string]   `yaml:"name" doc:"What x-sanctum-rule and the record call it; rule-1, rule-2 and so on by default"`
	When    opt[whenFile] `yaml:"when" doc:"The conditions, which must all hold; a list means any of its items"`
	To      opt[string]   `yaml:"to" required:"yes" doc:"The seat, pool or alias that takes the request, with its own fallbacks"`
	Private opt[bool]     `yaml:"private" doc:"Whatever matches reaches only private seats, even if an earlier rule is the one used"`
}

type whenFile struct {
	Model      opt[list[string]]   `yaml:"model" doc:"Globs of the model's name as the caller sent it"`
	Agent      opt[list[string]]   `yaml:"agent" doc:"Globs of the agent's name"`
	Tool       opt[list[string]]   `yaml:"tool" doc:"Globs of the name of any tool that the request offers"`
	Project    opt[list[string]]   `yaml:"project" doc:"Globs of the directory that the client works in"`
	Kind       opt[list[string]]   `yaml:"kind" doc:"What the request is for"`
	OverTokens opt[count]          `yaml:"over_tokens" doc:"The prompt is estimated at more tokens than this"`
	Image      opt[bool]           `yaml:"image" doc:"The request holds an image, or with false, holds none"`
	Header     table[list[string]] `yaml:"header" doc:"For each header named, globs of its value"`
}

type alertFile struct {
	URL    opt[string]       `yaml:"url" doc:"Where to post"`
	URLEnv opt[string]       `yaml:"url_env" doc:"The variable that holds the URL"`
	Format opt[string]       `yaml:"format" doc:"The shape of the message; json by default, and Discord takes slack"`
	On     opt[list[string]] `yaml:"on" doc:"The events to send; all by default"`
}
