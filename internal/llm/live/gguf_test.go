package live

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// GGUF's numbers for the types of values and tensors.
const (
	typeUint32, typeInt32, typeFloat32, typeBool, typeString, typeArray = 4, 5, 6, 7, 8, 9
	tensorF32, tensorBF16                                               = 0, 30
	tokenNormal, tokenControl                                           = 1, 3
	alignment                                                           = 32
)

var tensorNames = strings.NewReplacer(
	"model.embed_tokens", "token_embd", "model.norm", "output_norm", "model.layers", "blk",
	"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm",
	"self_attn.q_proj", "attn_q", "self_attn.k_proj", "attn_k", "self_attn.v_proj", "attn_v", "self_attn.o_proj", "attn_output",
	"mlp.gate_proj", "ffn_gate", "mlp.up_proj", "ffn_up", "mlp.down_proj", "ffn_down",
)

// convert writes a SmolLM2 checkpoint as GGUF version 3. llama.cpp's own
// converter would need Python and PyTorch for what is a change of labels.
func convert(dir, target string) error {
	var config struct {
		Layers  uint32  `json:"num_hidden_layers"`
		Width   uint32  `json:"hidden_size"`
		Inner   uint32  `json:"intermediate_size"`
		Heads   uint32  `json:"num_attention_heads"`
		KVHeads uint32  `json:"num_key_value_heads"`
		Context uint32  `json:"max_position_embeddings"`
		First   uint32  `json:"bos_token_id"`
		Last    uint32  `json:"eos_token_id"`
		Epsilon float32 `json:"rms_norm_eps"`
		Theta   float32 `json:"rope_theta"`

		Template string             `json:"chat_template"`
		Special  []struct{ ID int } `json:"added_tokens"`
		Model    struct {
			Vocab  map[string]int
			Merges []string
		}
	}
	for _, name := range []string{"config.json", "tokenizer.json", "tokenizer_config.json"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err := errors.Join(err, json.Unmarshal(text, &config)); err != nil {
			return err
		}
	}
	tokens, kinds := make([]string, len(config.Model.Vocab)), slices.Repeat([]int32{tokenNormal}, len(config.Model.Vocab))
	for token, id := range config.Model.Vocab {
		tokens[id] = token
	}
	for _, token := range config.Special {
		kinds[token.ID] = tokenControl
	}
	metadata := map[string]any{
		"general.architecture": "llama", "llama.block_count": config.Layers, "llama.context_length": config.Context,
		"llama.embedding_length": config.Width, "llama.feed_forward_length": config.Inner,
		"llama.attention.head_count": config.Heads, "llama.attention.head_count_kv": config.KVHeads,
		"llama.attention.layer_norm_rms_epsilon": config.Epsilon, "llama.rope.freq_base": config.Theta,
		"tokenizer.ggml.model": "gpt2", "tokenizer.ggml.pre": "smollm", "tokenizer.chat_template": config.Template,
		"tokenizer.ggml.tokens": tokens, "tokenizer.ggml.token_type": kinds, "tokenizer.ggml.merges": config.Model.Merges,
		"tokenizer.ggml.bos_token_id": config.First, "tokenizer.ggml.eos_token_id": config.Last, "tokenizer.ggml.add_bos_token": false,
	}

	file, err := os.ReadFile(filepath.Join(dir, "model.safetensors"))
	if err != nil {
		return err
	}
	start := 8 + binary.LittleEndian.Uint64(file)
	var tensors map[string]struct {
		Dtype string
		Shape []uint64
		Span  [2]uint64 `json:"data_offsets"`
	}
	if err := json.Unmarshal(file[8:start], &tensors); err != nil {
		return err
	}
	delete(tensors, "__metadata__")

	var head, body gguf
	head.WriteString("GGUF")
	head.put(uint32(3), uint64(len(tensors)), uint64(len(metadata)))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		head.put(key)
		head.typed(metadata[key])
	}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		t := tensors[name]
		if t.Dtype != "BF16" {
			return fmt.Errorf("%s is %s, not BF16", name, t.Dtype)
		}
		data, kind := file[start+t.Span[0]:start+t.Span[1]], uint32(tensorBF16)
		switch {
		case len(t.Shape) == 1:
			data, kind = widen(data), tensorF32
		case strings.Contains(name, "q_proj"), strings.Contains(name, "k_proj"):
			data = interleave(data, int(config.Width/config.Heads), 2*int(t.Shape[1]))
		}
		slices.Reverse(t.Shape)
		head.put(tensorNames.Replace(name), uint32(len(t.Shape)), t.Shape, kind, uint64(body.Len()))
		body.Write(data)
		body.pad()
	}
	head.pad()
	return os.WriteFile(target, append(head.Bytes(), body.Bytes()...), 0o644)
}

// widen turns bfloat16, the upper half of a float32, into float32.
func widen(data []byte) (wide []byte) {
	for half := range slices.Chunk(data, 2) {
		wide = append(wide, 0, 0, half[0], half[1])
	}
	return wide
}

// interleave reorders each head's rows. Rotary embedding pairs row i with row
// i+half in Transformers, and with its neighbour in llama.cpp.
func interleave(data []byte, rowsPerHead, rowBytes int) (out []byte) {
	for head := range slices.Chunk(data, rowsPerHead*rowBytes) {
		for at := 0; at < len(head)/2; at += rowBytes {
			out = append(append(out, head[at:][:rowBytes]...), head[len(head)/2+at:][:rowBytes]...)
		}
	}
	return out
}

type gguf struct{ bytes.Buffer }

func (g *gguf) pad() { g.Write(make([]byte, -g.Len()&(alignment-1))) }

func (g *gguf) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			g.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(g, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func (g *gguf) typed(value any) {
	switch v := value.(type) {
	case uint32:
		g.put(uint32(typeUint32), v)
	case float32:
		g.put(uint32(typeFloat32), v)
	case bool:
		g.put(uint32(typeBool), v)
	case string:
		g.put(uint32(typeString), v)
	case []int32:
		g.put(uint32(typeArray), uint32(typeInt32), uint64(len(v)), v)
	case []string:
		g.put(uint32(typeArray), uint32(typeString), uint64(len(v)))
		for _, text := range v {
			g.put(text)
		}
	}
}
