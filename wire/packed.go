package wire

import (
	"fmt"
	"hash/crc32"
)

// Keys and addresses leave the program, so they are packed alike:
//
//	magic (4)  version (1)  required features (1)  body length (2)  body  CRC-32 of all that (4)
//
// A later version may append to the body. It sets a feature bit if ignoring that would do harm.
const (
	packedHead    = 8
	packedVersion = 1
	checksumSize  = 4
)

func pack(magic string, body []byte) []byte {
	b := append(le.AppendUint16(append([]byte(magic), packedVersion, 0), uint16(len(body))), body...)
	return le.AppendUint32(b, crc32.ChecksumIEEE(b))
}

func unpack(magic, what string, b []byte) (*fields, error) {
	end := len(b) - checksumSize
	switch {
	case len(b) < len(magic) || string(b[:len(magic)]) != magic:
		return nil, fmt.Errorf("this is not a weft %s", what)
	case end < packedHead || int(le.Uint16(b[6:])) != end-packedHead:
		return nil, fmt.Errorf("the %s has the wrong length, %d bytes", what, len(b))
	case le.Uint32(b[end:]) != crc32.ChecksumIEEE(b[:end]):
		return nil, fmt.Errorf("the %s is damaged", what)
	case b[5] != 0:
		return nil, fmt.Errorf("the %s is of version %d, and needs features that version %d lacks", what, b[4], packedVersion)
	}
	return &fields{rest: b[packedHead:end]}, nil
}
