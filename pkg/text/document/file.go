package document

import (
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadAtMost reads a file, or for "-" standard input. One that says that it is too large is refused unread.
func ReadAtMost(path string, limit int64) ([]byte, error) {
	source := os.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	tooLarge := &Error{File: path, Problem: fmt.Sprintf("larger than the limit of %d MiB", limit>>20)}
	if info, err := source.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(source, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, err
}

// UTF8 takes off a byte-order mark, and converts UTF-16. It reports whether the result is valid.
func UTF8(data []byte) (_ []byte, valid bool) {
	unmarked := encoding.Nop
	switch {
	case len(data) > 1 && data[0] == 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case len(data) > 1 && data[1] == 0:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), data)
	return text, err == nil && utf8.Valid(text)
}
