// Package console is the web console. Its files are served as they are written: there is no build step.
// Those in web/lib are the published builds of Preact and htm, whose versions and licences are beside them.
package console

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed web
var files embed.FS

// Handler serves the page at / and its files under /console/.
func Handler() http.Handler {
	web, _ := fs.Sub(files, "web")
	mux := http.NewServeMux()
	mux.Handle("/console/", http.StripPrefix("/console/", http.FileServerFS(web)))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, web, "index.html") })
	return mux
}
