package cli

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestDocsLinksResolve(t *testing.T) {
	pages := projectFiles(t, "*.md", "docs/*.md", "docs/guides/*.md", "examples/*.md", "examples/*/*.md")
	link, linked := regexp.MustCompile(`\]\(([^)#\s]*)(?:#([^)\s]*))?\)`), map[string]bool{}
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
			target, anchor := name, match[2]
			if strings.Contains(match[1], "://") {
				continue
			}
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
			}
			linked[target] = linked[target] || name == "README.md"
			if _, err := os.Stat(projectRoot + target); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, target)
			} else if anchor != "" && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s links to #%s, which is no heading of %s", name, anchor, target)
			}
		}
	}
	for name := range pages {
		if strings.HasPrefix(name, "docs/") && !linked[name] {
			t.Errorf("the README does not lead to %s", name)
		}
	}
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
