package console

import (
	"embed"
	"net/http"
	"path"
)

//go:embed ui
var files embed.FS

func servePage(w http.ResponseWriter, _ *http.Request) { serveFile(w, "index.html") }

func serveStatic(w http.ResponseWriter, r *http.Request) { serveFile(w, r.PathValue("file")) }

func serveFile(w http.ResponseWriter, name string) {
	body, err := files.ReadFile("ui/" + name)
	if err != nil {
		writeError(w, refuse(http.StatusNotFound, "the console has no such file"))
		return
	}
	w.Header().Set("Content-Type", contentType(name))
	_, _ = w.Write(body) // it fails only if the client has left
}

// contentType does not ask package mime, which on Windows may call a script text/plain, and a browser would not run that.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/html; charset=utf-8"
}
