package document

import (
	"bytes"
	"encoding/json"
)

// EncodeJSON writes the body of a message. Escaping HTML would let a job of the permitted size outgrow one.
func EncodeJSON[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
