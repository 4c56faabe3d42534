package embed

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// wordPiece is BERT's tokenizer (Devlin et al. 2019). Unlike the reference, it
// reads "[SEP]" in a user's text as text.
type wordPiece struct {
	starts, continuations map[string]int64
	unknown, first, last  int64
	longest               int // bytes in the longest piece
	maxWord               int // characters; a longer word is unknown
	lower, stripAccents   bool
	splitHan              bool
}

// parseWordPiece reads a Hugging Face tokenizer.json.
func parseWordPiece(data []byte) (*wordPiece, error) {
	var file struct {
		Normalizer struct {
			Type         string
			Lowercase    bool
			StripAccents *bool `json:"strip_accents"`
			SplitHan     bool  `json:"handle_chinese_chars"`
		}
		Model struct {
			Unknown string `json:"unk_token"`
			Prefix  string `json:"continuing_subword_prefix"`
			MaxWord int    `json:"max_input_chars_per_word"`
			Vocab   map[string]int64
		}
	}
	err := json.Unmarshal(data, &file)
	if file.Normalizer.Type != "BertNormalizer" || file.Model.Prefix == "" {
		return nil, errors.New("tokenizer.json does not describe a BERT WordPiece tokenizer")
	}
	if err != nil {
		return nil, err
	}
	vocab, normalizer := file.Model.Vocab, file.Normalizer
	w := &wordPiece{
		starts: vocab, continuations: map[string]int64{}, maxWord: file.Model.MaxWord,
		lower: normalizer.Lowercase, stripAccents: normalizer.Lowercase, splitHan: normalizer.SplitHan,
	}
	if normalizer.StripAccents != nil {
		w.stripAccents = *normalizer.StripAccents
	}
	for piece, id := range vocab {
		w.longest = max(w.longest, len(piece))
		if rest, ok := strings.CutPrefix(piece, file.Model.Prefix); ok {
			w.continuations[rest] = id
		}
	}
	find := func(names ...string) int64 {
		for _, name := range names {
			if id, ok := vocab[name]; ok {
				return id
			}
		}
		err = errors.New("tokenizer.json lacks the token " + names[0])
		return 0
	}
	w.unknown, w.first, w.last = find(file.Model.Unknown), find("[CLS]", "<s>"), find("[SEP]", "</s>")
	return w, err
}

// encode returns at most limit ids, the first and last markers included.
func (w *wordPiece) encode(text string, limit int) []int64 {
	ids := append(make([]int64, 0, 16), w.first)
	for word := range strings.FieldsSeq(w.normalise(text)) {
		if ids = w.appendWord(ids, word); len(ids) >= limit-1 {
			ids = ids[:limit-1]
			break
		}
	}
	return append(ids, w.last)
}

// normalise folds the text as the model expects, and puts spaces round
// whatever is a word by itself.
func (w *wordPiece) normalise(text string) string {
	if w.stripAccents {
		text = norm.NFD.String(text)
	}
	var b strings.Builder
	b.Grow(len(text) + 8)
	for _, r := range text {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			b.WriteByte(' ')
		case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
		case w.stripAccents && unicode.Is(unicode.Mn, r):
		case unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) || w.splitHan && unicode.Is(ideographs, r):
			b.WriteByte(' ')
			b.WriteRune(r)
			b.WriteByte(' ')
		case w.lower:
			b.WriteRune(unicode.ToLower(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// ideographs holds the CJK blocks that BERT splits into single characters.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4DBF, Stride: 1}, {Lo: 0x4E00, Hi: 0x9FFF, Stride: 1}, {Lo: 0xF900, Hi: 0xFAFF, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1}, {Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1}, {Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}

// appendWord takes the longest piece that fits, again and again. A word that
// cannot be covered is unknown as a whole.
func (w *wordPiece) appendWord(ids []int64, word string) []int64 {
	before := len(ids)
	if utf8.RuneCountInString(word) > w.maxWord {
		return append(ids, w.unknown)
	}
	for pieces := w.starts; word != ""; pieces = w.continuations {
		end := min(len(word), w.longest)
		for ; end > 0; end-- {
			if id, ok := pieces[word[:end]]; ok {
				ids = append(ids, id)
				break
			}
		}
		if end == 0 {
			return append(ids[:before], w.unknown)
		}
		word = word[end:]
	}
	return ids
}
