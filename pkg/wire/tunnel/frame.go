package tunnel

import (
	"encoding/binary"
	"math"
)

const (
	headerBytes = 16
	maxData     = 64 << 10

	// Frames with data are numbered from 1. These two numbers mark those without.
	heartbeat = 0
	farewell  = math.MaxUint64
)

// frame is one message. Clients and agents of different releases meet, so its layout must not change.
type frame struct {
	number uint64
	ack    uint64 // how many of the other end's frames have been read
	data   []byte
}

func (f frame) encode() []byte {
	message := make([]byte, headerBytes, headerBytes+len(f.data))
	binary.BigEndian.PutUint64(message, f.number)
	binary.BigEndian.PutUint64(message[8:], f.ack)
	return append(message, f.data...)
}

func decode(message []byte) (_ frame, ok bool) {
	if len(message) < headerBytes || len(message) > headerBytes+maxData {
		return frame{}, false
	}
	return frame{number: binary.BigEndian.Uint64(message), ack: binary.BigEndian.Uint64(message[8:]), data: message[headerBytes:]}, true
}
