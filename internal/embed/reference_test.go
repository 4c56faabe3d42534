package embed

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"
)

// testdata/reference.json holds the ids, and the first eight dimensions, that
// Python's tokenizers and onnxruntime give with the default model.
func TestIDsAndVectorsMatchThePythonReference(t *testing.T) {
	data, err := os.ReadFile("testdata/reference.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Text string
		IDs  []int64
		Head []float64
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases", err)
	}
	m := model(t)
	for _, c := range cases {
		if ids := m.tokenizer.encode(c.Text, maxTokens); !slices.Equal(ids, c.IDs) {
			t.Errorf("%q: ids %v, want %v", c.Text, ids, c.IDs)
		}
		vector := embed(t, m, c.Text)[0]
		for i, want := range c.Head {
			if math.Abs(float64(vector[i])-want) > 1e-4 {
				t.Errorf("%q: dimension %d is %f, want %f", c.Text, i, vector[i], want)
			}
		}
	}
}

func FuzzWordPiece(f *testing.F) {
	f.Add([]byte(`{"normalizer":{"type":"BertNormalizer","lowercase":true},"model":{"unk_token":"?","continuing_subword_prefix":"##",
		"max_input_chars_per_word":9,"vocab":{"?":0,"[CLS]":1,"[SEP]":2,"a":3,"##e":4,"##":5}}}`), "Aé 头\xff ae ae ae ae ae")
	f.Fuzz(func(t *testing.T, file []byte, text string) {
		w, err := parseWordPiece(file)
		if err != nil {
			return
		}
		if ids := w.encode(text, 8); len(ids) > 8 || ids[0] != w.first || ids[len(ids)-1] != w.last {
			t.Errorf("ids %v", ids)
		}
	})
}
