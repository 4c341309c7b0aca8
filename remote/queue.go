package remote

import (
	"sync"

	"github.com/weft/weft"
	"github.com/weft/weft/remote/internal/frame"
)

// batchBytes is the most that weft sends without waiting for the receiver.
const batchBytes = 8 << 10

// batch is a frame on its way out: small messages, or one large one.
type batch struct {
	encoder frame.Encoder
	data    []byte
	large   []byte // the payload that follows data
	letters []letter
	next    *batch
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) size() int { return len(b.data) + len(b.large) }

func (b *batch) buffer() weft.Buffer {
	if b.large != nil {
		return weft.Vector(b.data, b.large)
	}
	return weft.Bytes(b.data)
}

func (b *batch) recycle() {
	if len(b.data) <= batchBytes {
		clear(b.letters)
		*b = batch{data: b.data[:0], letters: b.letters[:0]}
		batches.Put(b)
	}
}

// queue is the batches that weft has yet to be given, oldest first.
type queue struct {
	first, last *batch
	letters     int
}

// add encodes a record, and returns how many bytes that took.
func (q *queue) add(l letter, record *frame.Record, mostLetters int) int {
	b := q.last
	if b == nil || len(b.letters) >= mostLetters || b.size()+record.Size() > batchBytes {
		b = q.grow()
	}
	before := b.size()
	b.data = b.encoder.AppendHead(b.data, record)
	if len(record.Payload) > batchBytes {
		b.large = record.Payload
	} else {
		b.data = append(b.data, record.Payload...)
	}
	b.letters = append(b.letters, l)
	q.letters++
	return b.size() - before
}

func (q *queue) grow() *batch {
	b := batches.Get().(*batch)
	if q.last == nil {
		q.first = b
	} else {
		q.last.next = b
	}
	q.last = b
	return b
}

// take returns nil if the queue is empty.
func (q *queue) take() *batch {
	b := q.first
	if b == nil {
		return nil
	}
	if q.first = b.next; q.first == nil {
		q.last = nil
	}
	q.letters -= len(b.letters)
	return b
}

// hasFull reports whether the oldest batch takes no more.
func (q *queue) hasFull() bool { return q.first != q.last }
