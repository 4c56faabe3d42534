// Package static embeds the stylesheet and the scripts. Nothing loads from elsewhere.
//
// htmx.min.js is htmx 2.0.11, by Big Sky Software, under the Zero-Clause BSD licence.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"sync"
)

// Prefix is the path under which the files are served.
const Prefix = "/static/"

//go:embed *.css *.js *.svg
var files embed.FS

var versions sync.Map

// URL returns a file's address, which changes whenever its content does.
func URL(name string) string {
	url, ok := versions.Load(name)
	if !ok {
		content, _ := files.ReadFile(name) // a wrong name shows as a 404
		sum := sha256.Sum256(content)
		url = fmt.Sprintf("%s%s?v=%x", Prefix, name, sum[:4])
		versions.Store(name, url)
	}
	return url.(string)
}

// Handler serves the files, which browsers may keep for good.
func Handler() http.Handler {
	serve := http.StripPrefix(Prefix, http.FileServerFS(files))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		serve.ServeHTTP(w, r)
	})
}
