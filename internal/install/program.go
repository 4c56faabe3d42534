package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"rubric/internal/fault"
)

// Spec is a set of conda-forge packages that are installed together.
type Spec struct {
	Name     string   // its folder in the cache; change it whenever Packages change
	Packages []string // pinned, as conda writes them: "pgvector=0.8.1"
	Provides string   // a file that the packages install, relative to the prefix
}

// Program returns the prefix that holds a spec's bin and lib folders,
// installing it into the cache first if need be.
func Program(ctx context.Context, spec Spec) (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	return ProgramIn(ctx, cache, spec)
}

// ProgramIn is Program for a cache folder of the caller's choice.
func ProgramIn(ctx context.Context, cache string, spec Spec) (string, error) {
	if err := makeDir(cache, 0o755); err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "programs", spec.Name)
	err := Once(ctx, prefix, func() error { return create(ctx, cache, prefix, spec) })
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", fault.Invalid("Cannot install %s: %v\nTo install it by hand, run:\n"+
			"  micromamba create -y -p '%s' -c conda-forge '%s' && touch '%[3]s/.complete'",
			spec.Name, err, prefix, strings.Join(spec.Packages, "' '"))
	}
	return prefix, nil
}

func create(ctx context.Context, cache, prefix string, spec Spec) error {
	conda, err := installer(ctx, cache)
	if err != nil {
		return err
	}
	slog.Info("installing from conda-forge, once", "program", spec.Name, "folder", prefix)
	// An installer refuses a folder that it did not make, and another user must
	// be able to run what root installs, whatever root's umask.
	if err := os.Remove(prefix); err != nil {
		return err
	}
	args := []string{"-c", `umask 022 && exec "$@"`, "sh",
		conda, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	cmd := exec.CommandContext(ctx, "/bin/sh", append(args, spec.Packages...)...)
	root := filepath.Join(cache, "conda")
	cmd.Env = append(os.Environ(), "MAMBA_ROOT_PREFIX="+root, "CONDA_PKGS_DIRS="+filepath.Join(root, "pkgs"))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(conda), err, strings.TrimSpace(string(output[max(0, len(output)-2000):])))
	}
	_, err = os.Stat(filepath.Join(prefix, spec.Provides))
	return err
}

const micromambaVersion = "2.9.0-0"

var micromambaReleases = "https://github.com/mamba-org/micromamba-releases/releases/download"

var platforms = map[string]string{
	"linux/amd64": "linux-64", "linux/arm64": "linux-aarch64",
	"darwin/amd64": "osx-64", "darwin/arm64": "osx-arm64",
}

// installer finds a conda installer on PATH, or else fetches micromamba.
func installer(ctx context.Context, cache string) (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	platform, ok := platforms[runtime.GOOS+"/"+runtime.GOARCH]
	if !ok {
		return "", fmt.Errorf("micromamba has no release for %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	path := filepath.Join(cache, "programs", "micromamba-"+micromambaVersion, "micromamba")
	url := fmt.Sprintf("%s/%s/micromamba-%s", micromambaReleases, micromambaVersion, platform)
	if err := Once(ctx, filepath.Dir(path), func() error { return fetchProgram(ctx, url, path) }); err != nil {
		return "", fmt.Errorf("micromamba, mamba and conda are not on PATH, and fetching micromamba failed: %w", err)
	}
	return path, nil
}

// fetchProgram makes a download executable only if it matches the checksum published beside it.
func fetchProgram(ctx context.Context, url, path string) error {
	slog.Info("downloading, once", "from", url)
	var files [2][]byte
	for i, suffix := range []string{"", ".sha256"} {
		err := Download(ctx, url+suffix, path+suffix)
		if err == nil {
			files[i], err = os.ReadFile(path + suffix)
		}
		if err != nil {
			return err
		}
	}
	if !strings.HasPrefix(string(files[1]), fmt.Sprintf("%x", sha256.Sum256(files[0]))) {
		return fmt.Errorf("%s does not match its published checksum", url)
	}
	return os.Chmod(path, 0o755)
}
