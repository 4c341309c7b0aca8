package frame

import "encoding/binary"

// Encoder writes one batch. The zero value is at its start.
type Encoder struct {
	given  byte // the fields below that the batch has stated
	target Target
	typ    Type
	sender PID
}

// AppendHead appends all of r but the payload's bytes, which must follow.
func (e *Encoder) AppendHead(b []byte, r *Record) []byte {
	at := len(b)
	b = append(b, 0)
	var flags byte
	if e.given&newTarget == 0 || r.Target != e.target {
		flags, e.target = flags|newTarget, r.Target
		b = binary.AppendUvarint(appendText(b, r.Target.ID), uint64(r.Target.Request))
	}
	if e.given&newType == 0 || r.Type != e.typ {
		flags, e.typ = flags|newType, r.Type
		b = appendText(binary.AppendUvarint(b, uint64(r.Type.Serializer)), r.Type.Name)
	}
	if r.HasSender {
		flags |= hasSender
		if e.given&newSender == 0 || r.Sender != e.sender {
			flags, e.sender = flags|newSender, r.Sender
			b = r.Sender.append(b)
		}
	}
	if len(r.Header) > 0 {
		flags |= hasHeader
		b = binary.AppendUvarint(b, uint64(len(r.Header)))
		for key, value := range r.Header {
			b = appendText(appendText(b, key), value)
		}
	}
	if r.Notice {
		flags |= notice
	}
	b[at], e.given = flags, e.given|flags
	return binary.AppendUvarint(b, uint64(len(r.Payload)))
}
