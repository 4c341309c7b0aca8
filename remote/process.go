package remote

import (
	"errors"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/weft/weft/remote/internal/frame"
)

const defaultSerializer = -1

// process stands in for an actor of another node. The PID keeps it.
type process struct {
	remote *Remote
	last   atomic.Pointer[outbound]
}

func (r *Remote) resolve(*actor.PID) (actor.Process, bool) {
	if GetRemote(r.system) != r {
		return nil, false // a later Remote of this system has a resolver of its own
	}
	return &process{remote: r}, true
}

// SendMessage sends to an actor of another node. The header and sender may be nil. A negative
// serializerID means [DefaultSerializerID].
func (r *Remote) SendMessage(pid *actor.PID, header actor.ReadonlyMessageHeader, message any, sender *actor.PID, serializerID int32) {
	p := process{remote: r}
	p.send(letter{pid, message, sender}, &frame.Record{Header: entries(header)}, serializerID)
}

func (p *process) SendUserMessage(pid *actor.PID, message any) {
	header, message, sender := actor.UnwrapEnvelope(message)
	p.send(letter{pid, message, sender}, &frame.Record{Header: entries(header)}, defaultSerializer)
}

func (p *process) SendSystemMessage(pid *actor.PID, message any) {
	p.send(letter{target: pid, message: message}, &frame.Record{Notice: true}, defaultSerializer)
}

func (p *process) Stop(pid *actor.PID) { p.SendSystemMessage(pid, &actor.Stop{}) }

func entries(header actor.ReadonlyMessageHeader) map[string]string {
	if header == nil || header.Length() == 0 {
		return nil
	}
	return header.ToMap()
}

func (p *process) send(l letter, record *frame.Record, serializerID int32) {
	scratch := scratches.Get().(*scratch)
	err := l.encode(record, serializerID, scratch, p.remote.config.MaxMessageSize)
	if err == nil {
		err = p.post(l, record)
	}
	scratches.Put(scratch)
	switch {
	case err == nil:
	case errors.Is(err, errLost):
		p.remote.returnToSender(l)
	default:
		p.remote.refuse(l, err)
	}
}

func (p *process) post(l letter, record *frame.Record) (err error) {
	for o := p.last.Load(); ; p.last.Store(o) {
		if o != nil {
			if err := o.post(l, record); !errors.Is(err, errClosed) {
				return err
			}
		}
		if o, err = p.remote.outboundTo(l.target.Address); err != nil {
			return err
		}
	}
}
