package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// stall is how long a download may go without a byte. A mirror that has to
// fetch the file first can take minutes to send one.
const stall = 10 * time.Minute

// Download saves a URL to path. It is meant to run inside Once, which discards
// a partial file. If the server has no such file the error is fs.ErrNotExist.
func Download(ctx context.Context, url, path string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(stall, func() { cancel(errors.New("the server stopped sending")) })
	defer timer.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return fmt.Errorf("%s: %w", request.URL.Redacted(), fs.ErrNotExist)
	default:
		return fmt.Errorf("%s: %s", request.URL.Redacted(), response.Status)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.MultiWriter(file, watchdog{timer}), response.Body)
	return errors.Join(err, file.Sync(), file.Close())
}

// HubURL is the address of a model's file on the Hugging Face hub, or on the mirror in HF_ENDPOINT.
func HubURL(name, file string) string {
	hub := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	return hub + "/" + name + "/resolve/main/" + file
}

type watchdog struct{ timer *time.Timer }

func (w watchdog) Write(p []byte) (int, error) {
	w.timer.Reset(stall)
	return len(p), nil
}
