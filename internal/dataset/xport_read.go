package dataset

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"

	"rubric/internal/fault"
	"rubric/internal/words"
)

// A transport file is a run of 80-byte records. SAS's TS-140 describes version 5,
// and its "Record Layout for a SAS Version 8 or 9 Data Set" the longer names.
const (
	xportRecord = 80
	xportHeader = "HEADER RECORD*******"
	maxMembers  = 1000
)

// member is one dataset of a transport file. Its text is still in the file's encoding.
type member struct {
	name, label string
	columns     []Column
	widths      []int
	width       int
	start, end  int64 // of the rows
	stated      int64 // rows, where version 8 says
}

func (t *Table) openXport(content *io.SectionReader, opts Options) error {
	t.Format = XPORT
	if content.Size()%xportRecord != 0 {
		return fault.Invalid("%s was cut off or altered: it ends at byte %d, inside an 80-byte record. Copy it again, as a binary file.", t.name, content.Size())
	}
	var members []member
	for at := int64(3 * xportRecord); at < content.Size() || members == nil; {
		m, err := readMember(content, at)
		if err != nil || len(members) == maxMembers {
			return fault.Invalid("%s is a SAS transport file whose header at byte %d was cut off or is damaged.", t.name, at)
		}
		members, t.Sheets, at = append(members, m), append(t.Sheets, words.Storable(m.name)), m.end
	}
	var err error
	t.Sheet, err = t.chooseSheet(opts, func(name string) ([]gridRow, error) {
		return []gridRow{{cells: Meta{Columns: members[slices.Index(t.Sheets, name)].columns}.Names()}}, nil
	})
	if err != nil {
		return err
	}
	return t.useMember(content, members[slices.Index(t.Sheets, t.Sheet)], opts.Encoding)
}

// headerReader reads a member's header, and keeps its first error for the end.
type headerReader struct {
	in  *bufio.Reader
	at  int64
	err error
}

func (h *headerReader) take(n int) []byte {
	field := make([]byte, n)
	if h.err == nil {
		_, h.err = io.ReadFull(h.in, field)
	}
	h.at += int64(n)
	return field
}

func (h *headerReader) short() int { return int(binary.BigEndian.Uint16(h.take(2))) }

// record skips padding, and returns the kind of header record and the digits after it.
func (h *headerReader) record() (kind, digits string) {
	h.take(int(-h.at%xportRecord+xportRecord) % xportRecord)
	record := h.take(xportRecord)
	h.require(bytes.HasPrefix(record, []byte(xportHeader)))
	return padded(record[20:28]), string(record[48:])
}

func (h *headerReader) require(ok bool) {
	if !ok && h.err == nil {
		h.err = errors.New("malformed header")
	}
}

func padded(field []byte) string { return string(unpad(field)) }

func unpad(field []byte) []byte {
	n := len(field)
	for n >= 8 && string(field[n-8:n]) == "        " {
		n -= 8
	}
	for n > 0 && (field[n-1] == ' ' || field[n-1] == 0) {
		n--
	}
	return field[:n]
}

func wholeNumber(digits string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(digits))
	return n
}

func readMember(content *io.SectionReader, at int64) (m member, err error) {
	h := &headerReader{in: bufio.NewReader(io.NewSectionReader(content, at, content.Size()-at)), at: at}
	kind, digits := h.record()
	long, size := kind == "MEMBV8", wholeNumber(digits[26:30])
	h.record()
	first, second := h.take(xportRecord), h.take(xportRecord)
	if m.name, m.label = padded(first[8:16]), padded(second[32:72]); long {
		m.name = padded(first[8:40])
	}
	_, digits = h.record()
	count := wholeNumber(digits[:10])
	h.require((size == 140 || size == 136) && 0 < count && count <= MaxColumns)
	for i := 0; i < count && h.err == nil; i++ {
		d := h.take(size)
		short := func(at int) int { return int(binary.BigEndian.Uint16(d[at:])) }
		c := Column{Name: padded(d[8:16]), Label: padded(d[16:56]), Type: String, Display: displayFormat(padded(d[56:64]), short(64), short(66))}
		if name := padded(d[88:120]); long && name != "" {
			c.Name = name
		}
		if short(0) == 1 {
			c.Type = Double
			h.require(2 <= short(4) && short(4) <= 8)
		}
		m.columns, m.widths, m.width = append(m.columns, c), append(m.widths, short(4)), m.width+short(4)
	}
	if kind, digits = h.record(); strings.HasPrefix(kind, "LABEL") {
		m.readLongLabels(h, wholeNumber(digits), kind == "LABELV9")
		kind, digits = h.record()
	}
	h.require(strings.HasPrefix(kind, "OBS") && 0 < m.width && m.width <= MaxRowBytes)
	if h.err != nil {
		return m, h.err
	}
	m.start, m.stated = h.at, int64(wholeNumber(digits[:15]))
	for m.end = h.at; ; m.end += xportRecord {
		record, err := h.in.Peek(xportRecord)
		if errors.Is(err, io.EOF) || bytes.HasPrefix(record, []byte(xportHeader+"MEMB")) {
			return m, nil
		}
		if _, err := h.in.Discard(xportRecord); err != nil {
			return m, err
		}
	}
}

func (m *member) readLongLabels(h *headerReader, count int, withFormats bool) {
	for range min(count, len(m.columns)) {
		index, nameSize, labelSize, formatSize, informatSize := h.short(), h.short(), h.short(), 0, 0
		if withFormats {
			formatSize, informatSize = h.short(), h.short()
		}
		if h.require(1 <= index && index <= len(m.columns)); h.err != nil {
			return
		}
		c := &m.columns[index-1]
		c.Name, c.Label = padded(h.take(nameSize)), padded(h.take(labelSize))
		if display := padded(h.take(formatSize)); display != "" {
			c.Display = displayFormat(display, 0, 0)
		}
		h.take(informatSize)
	}
}

func displayFormat(name string, width, decimals int) string {
	if width > 0 {
		name += strconv.Itoa(width)
	}
	if name != "" && !strings.Contains(name, ".") {
		name += "."
	}
	if name != "" && decimals > 0 {
		name += strconv.Itoa(decimals)
	}
	return name
}

// countRows tells rows from the blanks that fill the last record.
func (m member) countRows(content *io.SectionReader) (rows int64, whole bool) {
	size := m.end - m.start
	tail := make([]byte, min(size, xportRecord-1))
	_, _ = content.ReadAt(tail, m.end-int64(len(tail)))
	// A number's last bytes may be zero, so only spaces count as padding here.
	used, width := size-int64(len(tail)-len(bytes.TrimRight(tail, " "))), int64(m.width)
	rows = max(m.stated, (used+width-1)/width)
	return min(rows, size/width), rows <= size/width
}

func (t *Table) useMember(content *io.SectionReader, m member, encodingName string) error {
	rows, whole := m.countRows(content)
	if !whole {
		return fault.Invalid("%s, row %d: the file ends inside this row, so it was cut off. Copy it again.", t.name, rows+1)
	}
	data := io.NewSectionReader(content, m.start, rows*int64(m.width))
	if encodingName == "" {
		encodingName = m.encoding(fromStart(data))
	}
	enc, encodingName, err := findEncoding(encodingName)
	if err != nil {
		return err
	}
	decoder := enc.NewDecoder()
	t.Name, t.Label, t.Encoding, t.Columns = decodeText(decoder, []byte(m.name)), decodeText(decoder, []byte(m.label)), encodingName, m.columns
	for i := range t.Columns {
		c := &t.Columns[i]
		c.Name, c.Label = decodeText(decoder, []byte(c.Name)), decodeText(decoder, []byte(c.Label))
		if moment := serialType(c.Display); c.Type == Double && moment != Untyped {
			c.Type, c.Serial = moment, true
		}
	}
	in, record := bufio.NewReaderSize(data, 256<<10), make([]byte, m.width)
	t.next = func() ([]string, error) {
		if _, err := io.ReadFull(in, record); err != nil {
			return nil, err
		}
		t.at++
		row, rest := make([]string, len(m.widths)), record
		for i, width := range m.widths {
			if c := &t.Columns[i]; c.Type == String {
				row[i] = decodeText(decoder, unpad(rest[:width]))
			} else {
				row[i] = sasNumber(rest[:width], c)
			}
			rest = rest[width:]
		}
		return row, nil
	}
	return nil
}

func sasNumber(field []byte, c *Column) string {
	switch x, missing := fromIBM(field); {
	case missing == ".":
		return ""
	case missing != "":
		return missing
	case c.Serial:
		return serials[c.Type].text(x)
	default:
		return formatNumber(x)
	}
}

func decodeText(decoder *encoding.Decoder, field []byte) string {
	if plain(field) && bytes.IndexByte(field, 0) < 0 {
		return string(field)
	}
	text, _ := decoder.Bytes(field) // it replaces what it cannot read, and does not fail
	return words.Storable(string(text))
}

// encoding looks at the labels and the text cells, as the file does not say.
func (m member) encoding(data io.Reader) string {
	var s sample
	add := func(text []byte) {
		if !plain(text) {
			_, _ = s.Write(append(slices.Clip(text), '\n'))
		}
	}
	add([]byte(m.label))
	for _, c := range m.columns {
		add([]byte(c.Name + " " + c.Label))
	}
	in, record := bufio.NewReaderSize(data, 256<<10), make([]byte, m.width)
	for len(s.text) < sampleBytes {
		if _, err := io.ReadFull(in, record); err != nil {
			break
		}
		rest := record
		for i, width := range m.widths {
			if m.columns[i].Type == String {
				add(unpad(rest[:width]))
			}
			rest = rest[width:]
		}
	}
	return s.encoding()
}
