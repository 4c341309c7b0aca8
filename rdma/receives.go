//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"fmt"

	"github.com/weft/weft/internal/memory"
	"github.com/weft/weft/rdma/internal/verbs"
)

const (
	receiveBit = 1 << 63 // in the id of a receive

	// Buffers go back to the device this many at a time, so it has more than were promised.
	repostBatch = 8
	slack       = 2 * repostBatch

	// All peers together may borrow so many buffers.
	maxBorrowed = 512
	// So many are set aside for peers at rest. Further peers share them: if all send at once, the
	// device has some wait. An iWARP device would break the connection instead, so it takes no more.
	maxSetAside = 1536
)

// receives is a device's shared receive queue, and the account of who may fill its buffers.
type receives struct {
	device *device
	queue  *verbs.SRQ
	pool   pool
	spare  []verbs.Receive // not yet posted

	room               int // for buffers that are set aside
	promised, borrowed int
	presumedLost       int // with queue pairs that were destroyed in the middle of a record
}

func (r *receives) open(d *device, most int) (err error) {
	depth := min(most, d.Limits.SharedReceives)
	if !d.IWARP {
		depth = min(depth, maxSetAside+maxBorrowed+slack)
	}
	if r.room = depth - slack - min(maxBorrowed, depth/4); r.room < restingBuffers {
		return fmt.Errorf("its shared receive queue holds only %d buffers", depth)
	}
	r.device, r.pool.devices = d, []*device{d}
	if r.queue, err = d.NewSRQ(depth); err != nil {
		return explainPinning(err)
	}
	return r.fill()
}

func (r *receives) close() {
	if r.queue != nil {
		r.queue.Close()
	}
	r.pool.close()
}

// promise sets n more buffers aside for a peer, or fewer.
func (r *receives) promise(n int) error {
	if n > 0 && r.device.IWARP && r.promised+n > r.room {
		return fmt.Errorf("%s has receive buffers for %d peers, and all are taken", r.device.Name, r.room/restingBuffers)
	}
	r.promised += n
	err := r.fill()
	if n <= 0 {
		return nil
	}
	if err != nil {
		r.promised -= n
	}
	return err
}

// borrow reports whether a busy peer may have n more.
func (r *receives) borrow(n int) bool {
	if r.borrowed += n; r.borrowed > min(maxBorrowed, r.room/3) || r.fill() != nil {
		r.borrowed -= n
		return false
	}
	return true
}

func (r *receives) fill() error {
	defer r.post()
	for r.pool.taken() < min(r.promised, r.room)+r.borrowed+r.presumedLost+slack {
		buffer, err := r.pool.take()
		if err != nil {
			return err
		}
		r.release(buffer)
	}
	return nil
}

// replaceOne makes up for a buffer that a device may have kept, unless the queue is full.
func (r *receives) replaceOne() {
	if r.post(); len(r.spare) == 0 {
		r.presumedLost++
	}
}

func (r *receives) release(buffer *chunk) {
	r.spare = append(r.spare, verbs.Receive{
		ID: buffer.id | receiveBit, Address: memory.Address(buffer.bytes), Length: chunkSize, LKey: buffer.key(r.device),
	})
	if len(r.spare) >= repostBatch {
		r.post()
	}
}

func (r *receives) post() {
	for len(r.spare) > 0 && !r.device.Lost() {
		batch := r.spare[:min(len(r.spare), verbs.MaxBatch)]
		posted, whole := r.queue.Post(batch), len(batch)
		if r.spare = r.spare[:copy(r.spare, r.spare[posted:])]; posted < whole {
			return
		}
	}
}
