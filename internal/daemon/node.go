package daemon

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// nodeName starts this daemon's request ids, and tells it from the others of a fleet.
func nodeName(stateDir string, port int) (string, error) {
	if name := os.Getenv("PROXYD_NODE"); name != "" {
		if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,31}$`).MatchString(name) {
			return "", fmt.Errorf("PROXYD_NODE is %q: use up to 32 letters, digits and dashes, starting with a letter or digit", name)
		}
		return name, nil
	}
	machine, _ := os.Hostname() // without one, the name still differs by folder and port
	return deriveNode(machine, stateDir, port), nil
}

func deriveNode(machine, stateDir string, port int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%d", machine, stateDir, port))
	label := regexp.MustCompile(`[a-z0-9][a-z0-9-]{0,9}`).FindString(strings.ToLower(machine))
	return fmt.Sprintf("%s-%x", cmp.Or(strings.TrimRight(label, "-"), "node"), sum[:2])
}
