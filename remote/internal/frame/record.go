package frame

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Record is one actor message. A batch is records, one after another.
type Record struct {
	Target    Target
	Type      Type
	HasSender bool
	Sender    PID
	Notice    bool // the actor system sent it, and not a program
	Header    map[string]string
	Payload   []byte
}

// Target is an actor of the listener. It has no address, so no message is ever passed on.
type Target struct {
	ID      string
	Request uint32
}

// Type says how a payload is decoded.
type Type struct {
	Serializer int32
	Name       string
}

// PID is an actor anywhere.
type PID struct {
	Address, ID string
	Request     uint32
}

// A record's first byte. What is not new is as it last was in the batch.
const (
	newTarget = 1 << iota
	newType
	hasSender
	newSender
	hasHeader
	notice
	allFlags = notice<<1 - 1
)

const (
	// The flags, lengths and numbers of a record take less than this, and those of a header's entry too.
	recordOverhead = 48
	entryOverhead  = 10
)

// Size is at least the length of r's encoding.
func (r *Record) Size() int {
	size := recordOverhead + len(r.Target.ID) + len(r.Type.Name) + len(r.Sender.Address) + len(r.Sender.ID) + len(r.Payload)
	if len(r.Header) > 0 {
		for key, value := range r.Header {
			size += entryOverhead + len(key) + len(value)
		}
	}
	return size
}

// Check returns an error if a parser would refuse r.
func (r *Record) Check() error {
	if longest := max(len(r.Target.ID), len(r.Type.Name), len(r.Sender.Address), len(r.Sender.ID)); longest > MaxName {
		return fmt.Errorf("a name has %d bytes, and the limit is %d", longest, MaxName)
	}
	if len(r.Header) > MaxHeaders {
		return fmt.Errorf("the header has %d entries, and the limit is %d", len(r.Header), MaxHeaders)
	}
	return nil
}

func (p PID) append(b []byte) []byte {
	return binary.AppendUvarint(appendText(appendText(b, p.Address), p.ID), uint64(p.Request))
}

func (c *cursor) pid(usual PID) PID {
	return PID{Address: c.nameLike(usual.Address), ID: c.nameLike(usual.ID), Request: uint32(c.number(math.MaxUint32))}
}
