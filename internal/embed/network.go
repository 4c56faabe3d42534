package embed

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"rubric/internal/install"
)

// The runtime's version must match the one that onnxruntime_go was built for.
var onnxRuntime = install.Spec{
	Name:     "onnxruntime-1.24.2",
	Packages: []string{"onnxruntime-cpp=1.24.2=*cpu"},
	Provides: map[string]string{"linux": "lib/libonnxruntime.so", "darwin": "lib/libonnxruntime.dylib"}[runtime.GOOS],
}

var starting sync.Mutex

// startRuntime loads the shared library, which then stays for the life of the process.
func startRuntime(ctx context.Context) error {
	starting.Lock()
	defer starting.Unlock()
	if ort.IsInitialized() {
		return nil
	}
	prefix, err := install.Program(ctx, onnxRuntime)
	if err != nil {
		return err
	}
	ort.SetSharedLibraryPath(filepath.Join(prefix, onnxRuntime.Provides))
	if err := ort.InitializeEnvironment(); err != nil {
		return err
	}
	return ort.DisableTelemetry()
}

// network is a model's graph, with the pooling that follows it.
type network struct {
	session    *ort.DynamicAdvancedSession
	inputs     []string
	firstToken bool
}

func openNetwork(ctx context.Context, dir string) (*network, error) {
	firstToken, err := poolsFirstToken(dir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, graphFile)
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	if err := startRuntime(ctx); err != nil {
		return nil, err
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }()
	if err := errors.Join(options.SetIntraOpNumThreads(1), options.SetInterOpNumThreads(1)); err != nil {
		return nil, err
	}
	inputs, outputs, err := ort.GetInputOutputInfoWithOptions(path, options)
	if err != nil {
		return nil, err
	}
	n := &network{firstToken: firstToken}
	for _, input := range inputs {
		n.inputs = append(n.inputs, input.Name)
	}
	n.session, err = ort.NewDynamicAdvancedSession(path, n.inputs, []string{outputs[0].Name}, options)
	return n, err
}

// run embeds texts of one length, given one after another in tokens.
func (n *network) run(tokens []int64, length int) ([][]float32, error) {
	count := len(tokens) / length
	inputs, outputs := make([]ort.Value, len(n.inputs)), []ort.Value{nil}
	defer func() {
		for _, value := range slices.Concat(inputs, outputs) {
			if value != nil {
				_ = value.Destroy()
			}
		}
	}()
	for i, name := range n.inputs {
		data := tokens
		switch name {
		case "input_ids":
		case "attention_mask":
			data = slices.Repeat([]int64{1}, len(tokens))
		case "token_type_ids":
			data = make([]int64, len(tokens))
		default:
			return nil, fmt.Errorf("the model asks for an unknown input, %s", name)
		}
		tensor, err := ort.NewTensor(ort.NewShape(int64(count), int64(length)), data)
		if err != nil {
			return nil, err
		}
		inputs[i] = tensor
	}
	if err := n.session.Run(inputs, outputs); err != nil {
		return nil, err
	}
	states, ok := outputs[0].(*ort.Tensor[float32])
	if !ok || len(states.GetShape()) != 3 {
		return nil, errors.New("the model's first output is not a vector per token")
	}
	width := int(states.GetShape()[2])
	vectors := make([][]float32, 0, count)
	for text := range slices.Chunk(states.GetData(), length*width) {
		if n.firstToken {
			text = text[:width]
		}
		vectors = append(vectors, unitMean(text, width))
	}
	return vectors, nil
}

// unitMean returns the direction of the mean of a run of vectors.
func unitMean(states []float32, width int) []float32 {
	sum := make([]float32, width)
	for state := range slices.Chunk(states, width) {
		for i, x := range state {
			sum[i] += x
		}
	}
	squares := 0.0
	for _, x := range sum {
		squares += float64(x) * float64(x)
	}
	scale := float32(1 / math.Sqrt(squares))
	for i := range sum {
		sum[i] *= scale
	}
	return sum
}
