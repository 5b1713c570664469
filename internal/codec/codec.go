// Package codec is the one place that chooses how stored records are encoded.
// They are JSON.
package codec

import (
	"bytes"
	"sync"

	"github.com/segmentio/encoding/json"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Encode returns value as JSON.
func Encode(value any) []byte {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = Append((*buffer)[:0], value)
	return bytes.Clone(*buffer)
}

// Append adds value as JSON. Stored types are plain data, so a failure is a
// programming error and panics.
func Append(to []byte, value any) []byte {
	to, err := json.Append(to, value, json.SortMapKeys)
	if err != nil {
		panic(err)
	}
	return to
}

// Decode reads JSON into the value that into points to.
func Decode(data []byte, into any) error {
	return json.Unmarshal(data, into)
}
