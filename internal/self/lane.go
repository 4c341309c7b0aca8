package self

import (
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"github.com/weft/weft/internal/stream"
	"github.com/weft/weft/internal/transport"
)

// lane is a pipe, whose large messages are copied straight from buffer to buffer.
type lane struct {
	*stream.Lane
	*exposures
}

// exposures is the memory that the two ends of a lane may pull from each other.
type exposures struct {
	mu     sync.Mutex // held while copying, so that Revoke waits that out
	byID   map[uint64][]byte
	lastID uint64
}

func (e *exposures) Expose(data, source []byte) (transport.Exposure, []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lastID++
	e.byID[e.lastID] = data
	return exposure{e, e.lastID}, binary.LittleEndian.AppendUint64(source, e.lastID)
}

func (*exposures) Prefers(int, bool) bool { return true }

func (*exposures) Took(int, bool, time.Duration) {}

func (e *exposures) Pull(dst, source []byte, offset int) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	data, ok := e.byID[binary.LittleEndian.Uint64(source)]
	if !ok {
		return 0, errors.New("the sender took its buffer back")
	}
	return copy(dst, data[offset:]), nil
}

type exposure struct {
	all *exposures
	id  uint64
}

func (e exposure) Revoke(bool) {
	e.all.mu.Lock()
	defer e.all.mu.Unlock()
	delete(e.all.byID, e.id)
}
