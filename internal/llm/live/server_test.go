// Package live runs every stage against a real llama.cpp server and a real
// small model. It takes minutes and downloads about a gigabyte, so only
// `make test-llm` runs it.
package live

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"rubric/internal/install"
	"rubric/internal/llm"
)

var llamaCpp = install.Spec{Name: "llama.cpp-9222", Packages: []string{"llama.cpp=9222=cpu*"}, Provides: "bin/llama-server"}

// slots is how many replies the server writes at once. From 32 up it
// multiplies with BLAS, which in conda-forge's build is several times faster.
const slots = 64

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// weights returns the model as an 8-bit GGUF file, which it keeps in the cache.
func weights(t *testing.T, bin, model string) string {
	cache, err := install.CacheDir()
	must(t, err)
	dir := filepath.Join(cache, "models", model+"-gguf")
	path := filepath.Join(dir, "q8_0.gguf")
	must(t, install.Once(t.Context(), dir, func() error {
		source := t.TempDir()
		for _, file := range []string{"config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"} {
			if err := install.Download(t.Context(), install.HubURL(model, file), filepath.Join(source, file)); err != nil {
				return err
			}
		}
		whole := filepath.Join(source, "bf16.gguf")
		if err := convert(source, whole); err != nil {
			return err
		}
		if output, err := exec.CommandContext(t.Context(), filepath.Join(bin, "llama-quantize"), whole, path, "Q8_0").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	}))
	return path
}

// serve runs llama.cpp on loopback until the test ends.
func serve(t *testing.T, model string) llm.Config {
	prefix, err := install.Program(t.Context(), llamaCpp)
	must(t, err)
	bin := filepath.Join(prefix, "bin")

	// The address is part of a cached reply's key, so it is the same every time.
	port := cmp.Or(os.Getenv("RUBRIC_TEST_LLM_PORT"), "18791")
	free, err := net.Listen("tcp", "127.0.0.1:"+port)
	must(t, err)
	must(t, free.Close())
	server := exec.CommandContext(t.Context(), filepath.Join(bin, "llama-server"), "--model", weights(t, bin, model),
		"--host", "127.0.0.1", "--port", port, "--no-webui", "--parallel", strconv.Itoa(slots), "--ctx-size", strconv.Itoa(1280*slots),
		"--threads", strconv.Itoa(runtime.GOMAXPROCS(0)), "--poll", "0",
		// That build has no vector code for half precision, which flash attention uses.
		"--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32", "--cache-ram", "0")
	log, err := os.Create(filepath.Join(t.TempDir(), "llama.log"))
	must(t, err)
	defer log.Close()
	server.Stderr = log
	must(t, server.Start())
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	t.Cleanup(func() {
		<-ended
		t.Logf("llama.cpp used %s of CPU", (server.ProcessState.UserTime() + server.ProcessState.SystemTime()).Round(time.Second))
	})

	for ready := false; !ready; {
		select {
		case <-ended:
			text, _ := os.ReadFile(log.Name())
			t.Fatalf("llama.cpp ended:\n%s", text)
		case <-time.After(200 * time.Millisecond):
		}
		if response, err := http.Get("http://127.0.0.1:" + port + "/health"); err == nil {
			ready = response.StatusCode == http.StatusOK
			response.Body.Close()
		}
	}
	return llm.Config{
		BaseURL: "http://127.0.0.1:" + port + "/v1", Model: model, PriceIn: 0.15, PriceOut: 0.60,
		InFlight: slots, PerMinute: 60_000, Timeout: time.Hour, Backoff: time.Second, Temperature: 1,
	}
}
