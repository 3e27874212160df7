package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// gguf builds a version 3 GGUF file of float32 tensors.
type gguf struct {
	keys, tensors        uint64
	metadata, index, raw bytes.Buffer
}

// GGUF's codes for the types of values.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufString  uint32 = 8
	ggufArray   uint32 = 9
)

func put(to *bytes.Buffer, values ...any) {
	for _, v := range values {
		if s, ok := v.(string); ok {
			put(to, uint64(len(s)), []byte(s))
		} else if err := binary.Write(to, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
}

func align(b *bytes.Buffer) { b.Write(make([]byte, -b.Len()&31)) }

func (g *gguf) set(key string, typeAndValue ...any) {
	g.keys++
	put(&g.metadata, key)
	put(&g.metadata, typeAndValue...)
}

// tensor adds data of that shape, innermost dimension first.
func (g *gguf) tensor(name string, data []float32, shape ...uint64) {
	const float32Tensor = uint32(0)
	g.tensors++
	put(&g.index, name, uint32(len(shape)), shape, float32Tensor, uint64(g.raw.Len()))
	put(&g.raw, data)
	align(&g.raw)
}

func (g *gguf) String() string {
	var file bytes.Buffer
	put(&file, []byte("GGUF"), uint32(3), g.tensors, g.keys, g.metadata.Bytes(), g.index.Bytes())
	align(&file)
	return file.String() + g.raw.String()
}

// The vocabulary is three special tokens, a token for each byte, the space, and then what the model says.
const (
	endToken   = 2
	firstByte  = 3
	firstPiece = firstByte + 256 + 1
)

func (g *gguf) vocabulary(pieces []string) (size int) {
	const normal, unknown, control, oneByte int32 = 1, 2, 3, 6
	tokens, kinds := []any{"<unk>", "<s>", "</s>"}, []int32{unknown, control, control}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, oneByte)
	}
	for _, piece := range append([]string{" "}, pieces...) {
		tokens, kinds = append(tokens, strings.ReplaceAll(piece, " ", "▁")), append(kinds, normal)
	}
	g.set("tokenizer.ggml.model", ggufString, "llama")
	g.set("tokenizer.ggml.tokens", append([]any{ggufArray, ggufString, uint64(len(tokens))}, tokens...)...)
	g.set("tokenizer.ggml.token_type", ggufArray, ggufInt32, uint64(len(kinds)), kinds)
	return len(tokens)
}

// tinyModel returns a one-layer llama of random weights that says the pieces,
// which must differ, after any prompt that ends in a newline. Its layer is too
// faint to disturb a token's embedding, so making a token's output row a copy
// of another's embedding makes it follow that other.
func tinyModel(pieces ...string) string {
	const width = 64
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(n int, scale float64) []float32 {
		weights := make([]float32, n)
		for i := range weights {
			weights[i] = float32(random.NormFloat64() * scale)
		}
		return weights
	}
	var g gguf
	g.set("general.architecture", ggufString, "llama")
	g.set("llama.block_count", ggufUint32, uint32(1))
	g.set("llama.context_length", ggufUint32, uint32(4096))
	g.set("llama.embedding_length", ggufUint32, uint32(width))
	g.set("llama.feed_forward_length", ggufUint32, uint32(width))
	g.set("llama.attention.head_count", ggufUint32, uint32(1))
	g.set("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-5))
	size := g.vocabulary(pieces)

	embeddings, output := noise(size*width, 1), noise(size*width, 0.01)
	chain := []int{firstByte + '\n'}
	for i := range pieces {
		chain = append(chain, firstPiece+i)
	}
	for i, next := range append(slices.Clone(chain[1:]), endToken) {
		copy(output[next*width:][:width], embeddings[chain[i]*width:])
	}
	g.tensor("token_embd.weight", embeddings, width, uint64(size))
	g.tensor("output.weight", output, width, uint64(size))
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		g.tensor(name+".weight", slices.Repeat([]float32{1}, width), width)
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		g.tensor("blk.0."+name+".weight", noise(width*width, 0.01), width, width)
	}
	return g.String()
}
