package dataset

import (
	"bytes"
	"io"
	"os"
	"unicode/utf8"

	"github.com/saintfish/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rubric/internal/fault"
)

// Text returns a file as UTF-8 with no byte order mark, and the encoding that it was in.
func Text(f File) (r io.ReadCloser, encodingName string, err error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, "", pathFault(f.Name, err)
	}
	text, encodingName, err := decoded(io.NewSectionReader(file, 0, MaxFileBytes), "")
	if err != nil {
		file.Close()
		return nil, "", err
	}
	return struct {
		io.Reader
		io.Closer
	}{text, file}, encodingName, nil
}

func decoded(content *io.SectionReader, name string) (io.Reader, string, error) {
	if name == "" {
		var s sample
		if _, err := io.Copy(&s, fromStart(content)); err != nil {
			return nil, "", err
		}
		name = s.encoding()
	}
	enc, name, err := findEncoding(name)
	if err != nil {
		return nil, "", err
	}
	return transform.NewReader(fromStart(content), unicode.BOMOverride(enc.NewDecoder())), name, nil
}

func fromStart(content *io.SectionReader) io.Reader {
	return io.NewSectionReader(content, 0, content.Size())
}

func findEncoding(name string) (encoding.Encoding, string, error) {
	enc, err := htmlindex.Get(name)
	if err != nil {
		return nil, "", fault.Invalid("%q is not an encoding. Examples are utf-8, windows-1252 and shift_jis.", name)
	}
	name, err = htmlindex.Name(enc)
	return enc, name, err
}

// sample keeps the parts of a stream that say something about its encoding.
// The first accent may come late, and a file is too large to hand to chardet whole.
type sample struct{ text []byte }

const sampleBytes = 256 << 10

func (s *sample) Write(p []byte) (int, error) {
	if len(s.text) < sampleBytes && (!plain(p) || len(s.text) > 0 && s.text[len(s.text)-1] >= utf8.RuneSelf) {
		s.text = append(s.text, p...)
	}
	return len(p), nil
}

func plain(p []byte) bool {
	for _, b := range p {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// sureEnough is the chardet confidence under which its answer is a guess among
// the Latin alphabets, as it is for any list of drug names with a few accents.
const sureEnough = 80

func (s *sample) encoding() string {
	// chardet rates UTF-8 with one accent below a Latin alphabet. The sample may end inside a character.
	if utf8.Valid(s.text) || len(s.text) >= sampleBytes && len(bytes.ToValidUTF8(s.text, nil)) > len(s.text)-utf8.UTFMax {
		return "utf-8"
	}
	best, err := chardet.NewTextDetector().DetectBest(s.text)
	if err != nil || best.Confidence < sureEnough {
		return "windows-1252"
	}
	if _, err := htmlindex.Get(best.Charset); err != nil {
		return "windows-1252"
	}
	return best.Charset
}
