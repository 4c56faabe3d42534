package embed

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"

	"rubric/internal/install"
)

// A model's files, as the Hugging Face hub lays them out.
const (
	graphFile     = "onnx/model.onnx"
	tokenizerFile = "tokenizer.json"
	poolingFile   = "1_Pooling/config.json" // optional; without it, tokens are averaged
)

var hubName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)

// locate returns the folder that holds a model, downloading it the first time.
func locate(ctx context.Context, nameOrFolder string) (string, error) {
	if info, err := os.Stat(nameOrFolder); err == nil && info.IsDir() {
		return nameOrFolder, nil
	}
	if !hubName.MatchString(nameOrFolder) {
		return "", errors.New("it is neither a folder nor a name such as " + Default)
	}
	cache, err := install.CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "models", nameOrFolder)
	return dir, install.Once(ctx, dir, func() error {
		slog.Info("downloading the embedding model, once", "model", nameOrFolder)
		for _, file := range []string{tokenizerFile, poolingFile, graphFile} {
			err := install.Download(ctx, install.HubURL(nameOrFolder, file), filepath.Join(dir, file))
			if err != nil && (file != poolingFile || !errors.Is(err, fs.ErrNotExist)) {
				return err
			}
		}
		return nil
	})
}

// poolsFirstToken reports whether the model's [CLS] token stands for the text.
func poolsFirstToken(dir string) (bool, error) {
	data, err := os.ReadFile(filepath.Join(dir, poolingFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var pooling struct {
		CLS bool `json:"pooling_mode_cls_token"`
	}
	if err == nil {
		err = json.Unmarshal(data, &pooling)
	}
	return pooling.CLS, err
}
