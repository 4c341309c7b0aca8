//go:build !linux || !(amd64 || arm64) || weft_portable

package memory

import "errors"

// New returns size zero bytes, which no peer can map.
func New(size int, writable bool) (*Mapping, error) {
	m := newMapping(Aligned(headerSize+size, 4<<10), -1, writable)
	m.live.Store(1)
	return m, nil
}

// View fails.
func View(int, uint64, bool) (*Mapping, error) { return nil, errors.ErrUnsupported }

func (*Mapping) free() {}
