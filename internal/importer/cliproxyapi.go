package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"proxyd/internal/config"
)

// keyList is one of CLIProxyAPI's lists of credentials.
type keyList struct{ key, provider, dialect, route string }

// cliProxy is what CLIProxyAPI's top level says of every credential.
type cliProxy struct {
	*draft
	fillFirst, onlyPrefixed bool
	entries                 int
	prefixed                []string
}

var headerReference = regexp.MustCompile(`^\$\{(\w+)\}$|^\$([\w-]+)$`)

func (d *draft) cliProxyAPI(root *setting) error {
	d.reference = headerReference
	c := cliProxy{draft: d, fillFirst: root.get("routing").get("strategy").text() == "fill-first", onlyPrefixed: root.get("force-model-prefix").is(true)}
	for _, list := range []keyList{
		{"claude-api-key", "anthropic", config.Messages, ""},
		{"codex-api-key", "openai", config.Responses, "responses"},
		{"xai-api-key", "xai", config.Responses, "responses"},
		{"gemini-api-key", "gemini", config.Gemini, ""},
		{"vertex-api-key", "gemini", config.Gemini, "v1/publishers/google/models"},
		{"openai-compatibility", anyServer, config.Chat, "chat/completions"},
	} {
		for _, entry := range root.get(list.key).items() {
			c.credential(list, entry)
		}
	}
	d.seatGroups()
	for _, name := range c.prefixed {
		switch seats := d.seatsWithID(name); {
		case d.taken[name] || len(seats) == 0:
		case len(seats) == 1:
			set(&d.out.Aliases, name, seats[0])
		default:
			set(&d.out.Pools, name, seats)
		}
	}
	for _, key := range root.get("api-keys").items() {
		d.agentKey(d.unique("client", "-"), key, false)
	}
	root.get("auth-dir").leave("logins are not imported: to keep using them, add CLIProxyAPI as a seat with provider: local")
	d.listener(root.get("host"), root.get("port"))
	if tls := root.get("tls"); tls.get("enable").is(true) && tls.get("cert").peek() != "" && tls.get("key").peek() != "" {
		d.out.TLSCert, d.out.TLSKey = d.path(tls.get("cert").text()), d.path(tls.get("key").text())
	}
	return nil
}

func (c *cliProxy) credential(list keyList, entry *setting) {
	if entry.get("disabled").is(true) {
		entry.leave("it is disabled")
		return
	}
	base := c.address(entry.get("base-url"))
	var s seat
	switch {
	case list.key == "vertex-api-key":
		s = seat{Provider: list.provider, Base: strings.TrimRight(cmp.Or(base, "https://aiplatform.googleapis.com"), "/") + "/" + list.route}
	case list.route != "":
		base = endpoint(base, list.route)
		fallthrough
	default:
		s = seatAt(base, list.dialect, list.provider)
	}
	if s.Provider == "openai" && base != "" {
		s.Dialect = list.dialect // or a Chat caller would be served in Chat
	}
	owner := cmp.Or(entry.get("name").text(), strings.TrimSuffix(list.key, "-api-key"))
	for _, key := range slices.Concat(sections{entry}.all("api-key"), entry.get("api-keys").items(), sections(entry.get("api-key-entries").items()).all("api-key")) {
		c.seatKey(&s, key, owner)
	}
	c.headers(&s, entry.get("headers"))
	priority, _ := entry.get("priority").number(-1e6, 1e6)
	m := member{seat: s, order: -priority}
	if c.entries++; c.fillFirst {
		m.order += float64(c.entries) / 1e6 // within its priority
	}
	models := entry.get("models").items()
	for _, model := range models {
		c.model(m, model, entry.get("prefix"))
	}
	if len(models) > 0 {
		return
	}
	switch m.Name = provider(list.provider).Models; {
	case m.Name == "":
		entry.leave("it lists no models")
	case c.onlyPrefixed && entry.get("prefix").peek() != "":
		entry.leave("it serves only names with its prefix, which proxyd cannot take off: list its models")
	default:
		c.add(entry, m)
	}
}

func (c *cliProxy) model(m member, model, prefix *setting) {
	m.Model = cmp.Or(model.get("name"), model).text()
	m.Name = cmp.Or(model.get("alias").text(), m.Model)
	m.ContextWindow = model.get("max-context-length").count()
	if modalities := model.get("input-modalities").items(); len(modalities) > 0 {
		m.Vision = new(false)
		for _, modality := range modalities {
			*m.Vision = strings.EqualFold(modality.text(), "image") || *m.Vision
		}
	}
	switch name := prefix.text() + "/" + m.Name; {
	case prefix.isEmpty() || m.Name == "":
	case c.onlyPrefixed:
		m.Name = name
	default:
		m.ids, c.prefixed = []string{name}, append(c.prefixed, name)
	}
	c.add(model, m)
}
