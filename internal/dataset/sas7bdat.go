package dataset

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"rubric/internal/fault"
	"rubric/internal/install"
	"rubric/internal/words"
)

const sas7bdatMagic = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xc2\xea\x81\x60\xb3\x14\x11\xcf"

var readStat = install.Spec{Name: "readstat-1.1.9", Packages: []string{"readstat=1.1.9"}, Provides: "bin/readstat"}

// InstallReadStat installs now what the first sas7bdat file would, for a machine that will have no network then.
func InstallReadStat(ctx context.Context) error {
	_, err := install.Program(ctx, readStat)
	return err
}

// openSAS has ReadStat turn the file into XPORT version 8, and reads that.
func (t *Table) openSAS(content *io.SectionReader) error {
	converted, err := t.convertSAS(content)
	if err != nil {
		return err
	}
	t.closers = append(t.closers, converted.Close)
	info, err := converted.Stat()
	if err != nil {
		return err
	}
	if info.Size() > MaxUnpackedBytes {
		return tooMuchUnpacked(t.name)
	}
	rows := io.NewSectionReader(converted, 0, info.Size())
	m, err := readMember(rows, 3*xportRecord)
	if err != nil {
		return fault.Invalid("%s has no columns, or is damaged.", t.name)
	}
	header := readSASHeader(content)
	m.name, m.label = header.name, header.label
	if len(header.displays) == len(m.columns) {
		for i, display := range header.displays {
			m.columns[i].Display = display
		}
	}
	t.Format = SAS7BDAT
	return t.useMember(rows, m, "utf-8") // ReadStat has decoded it as the file itself says
}

func (t *Table) convertSAS(content *io.SectionReader) (*os.File, error) {
	prefix, err := install.Program(t.ctx, readStat)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "rubric-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	// ReadStat tells formats by their extensions.
	in, err := os.Create(filepath.Join(dir, "in.sas7bdat"))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(in, fromStart(content))
	if err := errors.Join(err, in.Close()); err != nil {
		return nil, err
	}
	command := exec.CommandContext(t.ctx, filepath.Join(prefix, readStat.Provides), "in.sas7bdat", "out.xpt")
	command.Dir = dir
	output, err := command.CombinedOutput()
	if t.ctx.Err() != nil {
		return nil, t.ctx.Err()
	}
	if _, crashed := errors.AsType[*exec.ExitError](err); err != nil && !crashed {
		return nil, err
	}
	// It exits with 0 even when it fails, and leaves the rows that it had read.
	if err != nil || bytes.Contains(output, []byte("Error")) {
		cause := string(output[bytes.LastIndexByte(output, ':')+1:])
		return nil, fault.Invalid("%s is a SAS data set that was cut off, is damaged or cannot be converted (ReadStat says %q). Copy it again, or export it as XPORT.",
			t.name, strings.TrimSpace(words.Storable(cause)))
	}
	return os.Open(filepath.Join(dir, "out.xpt"))
}

// sasHeader is what ReadStat's conversion drops. Without its format, a date is a bare number.
type sasHeader struct {
	name, label string
	displays    []string
}

// sasPages knows the layout of one file, as described by Shotwell's "SAS7BDAT
// Database Binary Format". Whatever lies out of bounds reads as zero or nothing.
type sasPages struct {
	order binary.ByteOrder
	word  int // 4 or 8 bytes
}

func within(b []byte, at, size int) []byte {
	if at < 0 || size < 0 || at > len(b) || size > len(b)-at {
		return nil
	}
	return b[at : at+size]
}

func (p sasPages) number(b []byte, at, size int) int {
	switch field := within(b, at, size); len(field) {
	case 2:
		return int(p.order.Uint16(field))
	case 4:
		return int(int32(p.order.Uint32(field)))
	case 8:
		return int(p.order.Uint64(field))
	}
	return 0
}

// The signatures of the subheaders that are needed.
const (
	sasText        = 0xfffffffd
	sasColumn      = 0xfffffbfe
	sasRowSize     = 0xf7f7f7f7
	sasColumnCount = 0xf6f6f6f6
)

func (p sasPages) subheaders(content *io.SectionReader, start, pageSize int) map[uint32][][]byte {
	found := map[uint32][][]byte{}
	if pageSize <= 0 || pageSize > MaxRowBytes {
		return found
	}
	page := make([]byte, pageSize)
	for at := int64(start); ; at += int64(pageSize) {
		if _, err := content.ReadAt(page, at); err != nil {
			return found
		}
		const dataPage, indexPage = 0x0100, 0x9000
		if kind := p.number(page, 4*p.word, 2); kind&0x0f00 == dataPage || kind&indexPage != 0 {
			continue
		}
		for i := range p.number(page, 4*p.word+4, 2) {
			pointer := 4*p.word + 8 + 3*p.word*i
			sub := within(page, p.number(page, pointer, p.word), p.number(page, pointer+p.word, p.word))
			if compression := within(page, pointer+2*p.word, 1); compression == nil || compression[0] != 0 {
				continue
			}
			signature := uint32(p.number(sub, 0, p.word))
			if first := uint32(p.number(sub, 0, 4)); first == sasRowSize || first == sasColumnCount {
				signature = first // in a 64-bit file, anything may follow these two
			}
			if (signature == sasText || signature == sasColumn || signature == sasRowSize) && len(found[signature]) < MaxColumns {
				found[signature] = append(found[signature], bytes.Clone(sub[p.word:]))
			}
		}
	}
}

func readSASHeader(content *io.SectionReader) sasHeader {
	head := make([]byte, 288)
	_, _ = content.ReadAt(head, 0)
	p, shift := sasPages{binary.BigEndian, 4}, 0
	if head[32] == 0x33 {
		p.word = 8
	}
	if head[35] == 0x33 {
		shift = 4
	}
	if head[37] == 1 {
		p.order = binary.LittleEndian
	}
	found := p.subheaders(content, p.number(head, 196+shift, 4), p.number(head, 200+shift, 4))
	text := func(sub []byte, at int) string {
		if block := p.number(sub, at, 2); block < len(found[sasText]) {
			return padded(within(found[sasText][block], p.number(sub, at+2, 2), p.number(sub, at+4, 2)))
		}
		return ""
	}
	header := sasHeader{name: padded(head[92:124])}
	for _, sub := range found[sasRowSize] {
		header.label = text(sub, len(sub)-130)
	}
	for _, sub := range found[sasColumn] {
		name := text(sub, 22+2*p.word)
		header.displays = append(header.displays, displayFormat(name, p.number(sub, 2*p.word, 2), p.number(sub, 2*p.word+2, 2)))
	}
	return header
}
