package daemon

import (
	"cmp"
	"runtime/debug"

	"proxyd/internal/console"
)

// The linker sets these in a release: see scripts/release.
var version, commit string

// Build says which proxyd this is: as the linker stamped it, else as Go recorded it.
func Build() console.Build {
	info, _ := debug.ReadBuildInfo()
	return describeBuild(version, commit, info)
}

func describeBuild(version, commit string, info *debug.BuildInfo) console.Build {
	var module, revision, dirty string
	if info != nil {
		if info.Main.Version != "(devel)" {
			module = info.Main.Version
		}
		for _, setting := range info.Settings {
			switch {
			case setting.Key == "vcs.revision":
				revision = setting.Value
			case setting.Key == "vcs.modified" && setting.Value == "true":
				dirty = "-dirty"
			}
		}
	}
	if revision != "" {
		revision += dirty
	}
	return console.Build{Version: cmp.Or(version, module, "dev"), GitSHA: cmp.Or(commit, revision, "unknown")}
}
