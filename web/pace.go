package web

import (
	"io"
	"net/http"
	"time"
)

// paced drops a client that stalls. A limit on a whole request could not do
// that: an upload or an export of gigabytes rightly takes a long time.
func paced(stall time.Duration) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			control := http.NewResponseController(w)
			if r.Body != http.NoBody {
				r = r.WithContext(r.Context()) // net/http must find its own body in its own request
				r.Body = &pacedBody{ReadCloser: r.Body, control: control, stall: stall}
			}
			next.ServeHTTP(pacedWriter{w, control, stall}, r)
			_ = control.SetWriteDeadline(time.Now().Add(stall)) // for what is still buffered
		})
	}
}

type pacedBody struct {
	io.ReadCloser
	control *http.ResponseController
	stall   time.Duration
	ended   bool
}

func (b *pacedBody) Read(p []byte) (int, error) {
	// After the body's end, a deadline would cancel the request's context.
	if !b.ended {
		_ = b.control.SetReadDeadline(time.Now().Add(b.stall))
	}
	n, err := b.ReadCloser.Read(p)
	b.ended = err != nil
	return n, err
}

type pacedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	stall   time.Duration
}

func (w pacedWriter) Write(p []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(w.stall))
	// HTTP/2 ends a stream at its deadline even if no write is waiting.
	defer func() { _ = w.control.SetWriteDeadline(time.Time{}) }()
	return w.ResponseWriter.Write(p)
}

func (w pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
