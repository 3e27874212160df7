package config

// configFile is the file as written. The tags of these types also make the JSON Schema.
type configFile struct {
	Models         opt[list[seatFile]] `yaml:"models" required:"yes" doc:"The seats: one entry for each backend model"`
	Fallbacks      table[list[string]] `yaml:"fallbacks" doc:"For a seat or pool, the seats to try after it, in order"`
	Pools          table[list[string]] `yaml:"pools" doc:"Names for groups of seats over which conversations spread"`
	Aliases        table[string]       `yaml:"model_aliases" doc:"Other names for a seat or pool; * matches any text"`
	Agents         table[agentFile]    `yaml:"agents" doc:"Keys, limits and rules for each caller; default covers those not listed"`
	Host           opt[string]         `yaml:"host" doc:"The address to listen on; 127.0.0.1 by default"`
	Port           opt[port]           `yaml:"port" doc:"The port to listen on; 4040 by default, and 0 picks a free one"`
	StateDir       opt[string]         `yaml:"state_dir" doc:"Where spend and records are kept; state/ beside the config by default"`
	Store          opt[string]         `yaml:"store" doc:"The redis:// or rediss:// URL of a store that several nodes share"`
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
	Name           opt[string]     `yaml:"name" required:"yes" doc:"What callers ask for; with *, every model that matches"`
	Provider       opt[string]     `yaml:"provider" required:"yes" doc:"Gives the default URL, dialect, quirks and key variable"`
	APIModel       opt[string]     `yaml:"api_model" doc:"The upstream id; the name by default"`
	APIBase        opt[string]     `yaml:"api_base" doc:"The server's URL, with or without /v1"`
	Dialect        opt[string]     `yaml:"dialect" doc:"The protocol that the seat is spoken to in"`
	Headers        table[string]   `yaml:"headers" doc:"Sent with each request"`
	Quirks         opt[quirksFile] `yaml:"quirks" doc:"Overrides of what proxyd knows of the provider and the model"`
	APIKey         opt[string]     `yaml:"api_key" doc:"The seat's key itself"`
	APIKeyEnv      opt[string]     `yaml:"api_key_env" doc:"The variable that holds the key"`
	APIKeyFile     opt[string]     `yaml:"api_key_file" doc:"The file that holds the key"`
	APIKeyCmd      opt[string]     `yaml:"api_key_cmd" doc:"A shell command that prints the key"`
	ForwardAuth    opt[bool]       `yaml:"forward_auth" doc:"Send the caller's own credential, in preference to the key"`
	HostTools      opt[bool]       `yaml:"host_tools" doc:"The seat runs tools itself; true by default on ports 3456 and 6543"`
	Private        opt[bool]       `yaml:"private" doc:"Prompts stay on your machines, and never fall to a seat that is not private"`
	Vision         opt[bool]       `yaml:"vision" doc:"false skips the seat for requests with images"`
	TrimHistory    opt[bool]       `yaml:"trim_history" doc:"As a last resort, cut the middle of a history that fits no seat"`
	MTLS           opt[bool]       `yaml:"mtls" doc:"Present mtls_cert to the seat"`
	ContextWindow  opt[count]      `yaml:"context_window" doc:"The seat's size in tokens"`
	MaxTokens      opt[count]      `yaml:"max_tokens" doc:"The seat's output ceiling"`
	MaxConcurrency opt[count]      `yaml:"max_concurrency" doc:"The most requests that may be open at once"`
	TTFBTimeout    opt[seconds]    `yaml:"ttfb_timeout_secs" doc:"The wait for first content; 120 or 600 by default"`
	ReadTimeout    opt[seconds]    `yaml:"read_timeout_secs" doc:"The longest silence after first content; 300 by default"`
	Price          opt[priceFile]  `yaml:"price" doc:"USD per million tokens"`
}

type priceFile struct {
	Input      opt[dollars] `yaml:"input" doc:"Input that is not cached"`
	Output     opt[dollars] `yaml:"output" doc:"Output, with reasoning"`
	CacheRead  opt[dollars] `yaml:"cache_read" doc:"Input read from the cache; as input by default"`
	CacheWrite opt[dollars] `yaml:"cache_write" doc:"Input written to the cache; as input by default"`
}

type agentFile struct {
	ToolOwner         opt[string]       `yaml:"tool_owner" doc:"client skips every host-tools seat"`
	DailyCap          opt[dollars]      `yaml:"daily_cap_usd" doc:"The most that it may spend in a UTC day"`
	MonthlyCap        opt[dollars]      `yaml:"monthly_cap_usd" doc:"The most that it may spend in a UTC month"`
	RequestsPerMinute opt[count]        `yaml:"requests_per_minute" doc:"Its rate limit, and its burst"`
	Models            opt[list[string]] `yaml:"models" doc:"Globs of the seats that it may reach"`
	Key               opt[string]       `yaml:"key" doc:"Its proxyd key; once any agent has one, every caller needs one"`
	KeyEnv            opt[string]       `yaml:"key_env" doc:"The variable that holds its key"`
	KeyFile           opt[string]       `yaml:"key_file" doc:"The file that holds its key"`
	Admin             opt[bool]         `yaml:"admin" doc:"May use /stats, /metrics and the console"`
	Private           opt[bool]         `yaml:"private" doc:"Reaches only private seats"`
	Banner            opt[bool]         `yaml:"banner" doc:"false turns the ROUTE banner off"`
}
