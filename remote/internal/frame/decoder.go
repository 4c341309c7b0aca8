package frame

import "math"

// Decoder reads batches. It keeps the last names, so that their repeats allocate nothing.
type Decoder struct {
	// Record is the one that Next has read. Its payload is part of the batch.
	Record
	cursor
	flags, given byte
}

// Reset starts a batch.
func (d *Decoder) Reset(batch []byte) { d.cursor, d.given, d.Payload = cursor{rest: batch}, 0, nil }

// Next reads a record. It returns false at the batch's end, or at an error.
func (d *Decoder) Next() bool {
	if len(d.rest) == 0 {
		return false
	}
	d.flags, d.rest = d.rest[0], d.rest[1:]
	d.given |= d.flags
	d.HasSender, d.Notice, d.Header = d.flags&hasSender != 0, d.flags&notice != 0, nil
	switch {
	case d.flags&^allFlags != 0:
		d.fail("a record has unknown flags")
	case d.given&newTarget == 0, d.given&newType == 0, d.HasSender && d.given&newSender == 0:
		d.fail("a record repeats what no earlier one has stated")
	}
	if d.NewTarget() {
		d.Target = Target{ID: d.nameLike(d.Target.ID), Request: uint32(d.number(math.MaxUint32))}
	}
	if d.NewType() {
		d.Type = Type{Serializer: int32(d.number(math.MaxInt32)), Name: d.nameLike(d.Type.Name)}
	}
	if d.NewSender() {
		d.Sender = d.pid(d.Sender)
	}
	if d.flags&hasHeader != 0 {
		d.Header = d.header()
	}
	d.Payload = d.bytes(math.MaxInt64)
	return d.err == nil
}

func (c *cursor) header() map[string]string {
	header := map[string]string{}
	for range c.number(MaxHeaders) {
		key := string(c.bytes(math.MaxInt64))
		header[key] = string(c.bytes(math.MaxInt64))
	}
	return header
}

// NewTarget reports whether the record states its target, as the first of a batch does.
func (d *Decoder) NewTarget() bool { return d.flags&newTarget != 0 }

// NewType reports whether the record states its type.
func (d *Decoder) NewType() bool { return d.flags&newType != 0 }

// NewSender reports whether the record states its sender.
func (d *Decoder) NewSender() bool { return d.flags&newSender != 0 }

// Err says why Next stopped before the batch's end.
func (d *Decoder) Err() error { return d.err }
