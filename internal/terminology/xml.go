package terminology

import (
	"encoding/xml"
	"errors"
	"io"

	"rubric/internal/fault"
)

// DecodeXML reads a publisher's XML, already turned into UTF-8. Damage is a fault that names the file and line.
func DecodeXML(name string, in io.Reader, into any) error {
	decoder := xml.NewDecoder(in)
	decoder.CharsetReader = func(_ string, utf8 io.Reader) (io.Reader, error) { return utf8, nil }
	err := decoder.Decode(into)
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return fault.Invalid("%s, line %d: the XML is cut off or damaged (%s).", name, syntax.Line, syntax.Msg)
	}
	if err != nil {
		line, _ := decoder.InputPos()
		return fault.Invalid("%s, line %d: the XML cannot be read (%v).", name, line, err)
	}
	return nil
}
