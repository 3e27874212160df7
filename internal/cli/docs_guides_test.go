package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)(?: title=\"(.*?)\")?\n(.*?)^```$")
	// changing matches what differs from run to run: times, durations, ids, keys and the version.
	changing = regexp.MustCompile(`\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?|\d\d:\d\d|\b[\d.]+ m?s\b|\b(\d+[hms])+\b|\bversion \S+|laptop-6a4b-\w+|\b[0-9a-f]{8,}\b`)
)

// A guide's yaml blocks are saved, as the config or under their title. Its console blocks are run, and must print what they show.
func TestDocsGuidesDoWhatTheyShow(t *testing.T) {
	for name, page := range projectFiles(t, "docs/guides/*.md") {
		t.Run(filepath.Base(name), func(t *testing.T) { follow(t, name, page, true) })
	}
}

func TestDocsReadmeShowsARealRun(t *testing.T) {
	follow(t, "README.md", projectFiles(t, "README.md")["README.md"], false)
}

func follow(t *testing.T, name, page string, saveFiles bool) {
	t.Helper()
	path, err := filepath.Abs(projectRoot + name)
	if err != nil {
		t.Fatal(err)
	}
	r, commands := newGuideReader(t), 0
	fresh := fencedBlock.ReplaceAllStringFunc(page, func(block string) string {
		parts := fencedBlock.FindStringSubmatch(block)
		language, title, body := parts[1], parts[2], parts[3]
		if language == "yaml" && saveFiles {
			r.save(title, body)
		}
		if language != "console" {
			return block
		}
		block = "```console\n"
		for _, step := range regexp.MustCompile(`(?m)^\$ `).Split(body, -1)[1:] {
			command := regexp.MustCompile(`^(.*\\\n)*.*\n`).FindString(step)
			commands++
			if printed, ok := r.check(strings.ReplaceAll(command, "\\\n", ""), step[len(command):]); !ok {
				t.Logf("$ %sprinted:\n%s", command, printed)
				step = command + printed
			}
			block += "$ " + step
		}
		return block + "```"
	})
	if commands == 0 {
		t.Error("the page has no command to run")
	}
	keepPage(t, path, page, fresh)
}

// shows reports whether a transcript is true of what was printed. In it, "..." stands for any text.
func shows(transcript, printed string) bool {
	steady := func(text string) string {
		return strings.Join(strings.Fields(changing.ReplaceAllString(text, "#")), " ")
	}
	pieces := strings.Split(transcript, "...")
	for i, piece := range pieces {
		pieces[i] = regexp.QuoteMeta(steady(piece))
	}
	return regexp.MustCompile("^" + strings.Join(pieces, ".*") + "$").MatchString(steady(printed))
}

func TestDocsTranscriptsAreComparedStrictly(t *testing.T) {
	const printed = "seated qwen\nin 12 ms\nfor $0.25\n"
	for transcript, want := range map[string]bool{
		"seated  qwen\nin 7 ms\nfor $0.25": true,
		"...\nfor $0.25":                   true,
		"seated glm\n...":                  false,
		"...\nfor $0.26":                   false,
		"seated qwen":                      false,
		"":                                 false,
	} {
		if shows(transcript, printed) != want {
			t.Errorf("%q: want %v", transcript, want)
		}
	}
}
