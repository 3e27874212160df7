package importer

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"proxyd/internal/config"
)

var (
	dollarReference  = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}|\$([A-Z_][A-Z0-9_]*)\b`)
	environReference = regexp.MustCompile(`^os\.environ/([A-Za-z_]\w*)$|^\$\{([A-Za-z_]\w*)\}$`)
	notInAName       = regexp.MustCompile(`[^A-Z0-9]+`)
)

type literalKey struct{ key, owner string }

// variable returns the name of the variable that text is wholly a reference to, or "".
func (d *draft) variable(text string) string {
	if m := d.reference.FindStringSubmatch(text); m != nil && m[0] == text {
		return m[1] + m[2]
	}
	return ""
}

// expand reads a setting that is no secret, with its variables as they are now. It returns the name of one that is not set.
func (d *draft) expand(s *setting) (text, unset string) {
	text = d.reference.ReplaceAllStringFunc(s.text(), func(reference string) string {
		name := d.variable(reference)
		value := strings.TrimSpace(d.getenv(name))
		switch {
		case value == "":
			unset = name
		case looksSecret(value) && !strings.Contains(value, "://"):
			value, unset = "", name
		default:
			s.note("holds the present value of $%s, since proxyd reads no variable there", name)
		}
		return value
	})
	return text, unset
}

// expanded is expand for a setting that is left if its variable is not set.
func (d *draft) expanded(s *setting) string {
	text, unset := d.expand(s)
	if unset != "" {
		s.leave("$%s is not set, or holds a key", unset)
		return ""
	}
	return text
}

// seatKey gives the seat a key, as a variable. One written in the file gets a variable named after owner,
// and never a provider's usual one, which may hold another key that is not meant for this host.
func (d *draft) seatKey(to *seat, s *setting, owner string) {
	key := s.text()
	name := d.variable(key)
	switch {
	case key == "":
		return
	case slices.Contains([]string{"none", "empty", "dummy", "ollama", "lm-studio", "not-needed", "no-key", "sk-no-key-required"}, strings.ToLower(key)):
		s.leave("it only fills the place of a key, so the seat is sent none")
		return
	case name == "":
		literal := literalKey{key, owner} // examples give every provider the same filler, and each needs its own
		if d.variables[literal] == "" {
			stem := "PROXYD_" + strings.Trim(notInAName.ReplaceAllString(strings.ToUpper(owner), "_")+"_KEY", "_")
			d.variables[literal], d.secrets = d.unique(stem, "_"), append(d.secrets, key)
		}
		name = d.variables[literal]
		s.note("the key is not copied: put it in $%s", name)
	}
	if !slices.Contains(to.KeyEnv, name) {
		to.KeyEnv = append(to.KeyEnv, name)
	}
}

// agentKey keeps authentication on. A key written in the file gets a key_file, whose agent is locked out until it exists.
func (d *draft) agentKey(name string, s *setting, admin bool) {
	key := s.text()
	if key == "" {
		return
	}
	a := agent{KeyEnv: d.variable(key), Admin: admin}
	if a.KeyEnv == "" {
		a.KeyFile = name + ".key"
		d.secrets = append(d.secrets, key)
		s.note("the key is not copied: put it in the file %s beside the config; until then agent %s is locked out", a.KeyFile, name)
	} else if d.getenv(a.KeyEnv) == "" {
		s.note("$%s is not set here, and proxyd refuses the config without it", a.KeyEnv)
	}
	set(&d.out.Agents, name, a)
}

// looksSecret spares long names in camel case, which have no digits.
func looksSecret(text string) bool {
	return config.MayBeKey(text) && (strings.ContainsAny(text, "0123456789 ") || strings.HasPrefix(text, "sk-") || strings.HasPrefix(text, "AIza"))
}

// holdsSecret reports whether a header or a field of a body may hold a credential, or needs a variable.
func (d *draft) holdsSecret(s *setting) bool {
	text := s.peek()
	if u, err := url.Parse(text); err == nil && u.Host != "" && u.User == nil && u.RawQuery == "" {
		text = u.Path
	}
	isWord := text != "" && !slices.Contains([]string{"true", "false"}, strings.ToLower(text)) && (len(text) > 6 || strings.Trim(text, "0123456789.") != "")
	named := config.NamesCredential(s.key) || strings.Contains(strings.ToLower(s.key), "pass")
	return isWord && named || looksSecret(text) || d.reference.MatchString(text) || slices.ContainsFunc(s.children, d.holdsSecret)
}

func (d *draft) headers(to *seat, headers *setting) {
	for _, h := range headers.members() {
		switch {
		case d.holdsSecret(h):
			h.leave("it may hold a key, or takes its value from elsewhere: add it to the seat's headers by hand")
		case h.peek() != "":
			d.try(to, h, func(s *seat) { s.Headers = with(s.Headers, h.key, h.text()) })
		}
	}
}

// extraBody merges a setting into the seat's requests, under its own key.
func (d *draft) extraBody(to *seat, field *setting) {
	var document yaml.Node
	if field == nil {
		return
	}
	if d.holdsSecret(field) || yaml.Unmarshal(field.JSON(), &document) != nil {
		field.leave("it may hold a key or a variable: add it to the seat's extra_body by hand")
		return
	}
	field.taken = true
	d.try(to, field, func(s *seat) { s.ExtraBody = with(s.ExtraBody, field.key, document.Content[0]) })
}

// address reads a server's URL, without the parts that may hold a key.
func (d *draft) address(s *setting) string {
	text, unset := d.expand(s)
	if unset != "" {
		standIn := fmt.Sprintf("https://%s.invalid", strings.ReplaceAll(strings.ToLower(unset), "_", "-"))
		s.note("$%s is not set, and proxyd reads no variable there: replace %s with the address", unset, standIn)
		return standIn
	}
	if text == "" {
		return ""
	}
	scheme := ""
	if !strings.Contains(text, "://") {
		scheme = "//"
	}
	u, err := url.Parse(scheme + text)
	if err != nil {
		return "not a URL" // which the seat is then left for
	}
	kept := url.Values{}
	if version := u.Query().Get("api-version"); version != "" {
		kept.Set("api-version", version)
	}
	if u.User != nil || u.RawQuery != kept.Encode() {
		s.note("its user, password and query are not copied, since they may hold a key")
	}
	u.User, u.RawQuery, u.Fragment = nil, kept.Encode(), ""
	return strings.TrimPrefix(u.String(), scheme)
}

// withoutKeys is the last guard, for a key that the file repeats where none is expected, such as in a URL's path.
func (d *draft) withoutKeys(text string) string {
	const shortest = 12 // a shorter one may as well be a word
	var pairs []string
	slices.SortFunc(d.secrets, func(a, b string) int { return len(b) - len(a) })
	for _, key := range d.secrets {
		if len(key) >= shortest && strings.Contains(text, key) {
			pairs = append(pairs, key, "KEY-NOT-COPIED")
			d.files[0].note("a key is repeated in another setting, which now says KEY-NOT-COPIED")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
