package link

import (
	"github.com/weft/weft/internal/chain"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/wire"
)

// exposeToDevice prepares a rendezvous. Registering memory takes long, so it is done here, by the
// goroutine that sends, without the send lock.
func (s *send) exposeToDevice() {
	l := s.flow.link
	flat, _ := s.data.Flat()
	if s.chunk || len(flat) <= wire.MaxInline || !s.Synchronous && len(flat) <= l.out.limits[s.Goal].push {
		return
	}
	l.unlockOut()
	defer l.out.mu.Lock()
	s.exposure, s.source = l.device.Expose(flat, s.source[:0])
}

// devicePull is a transfer that a device reads into its receive's buffer. The baton guards it.
type devicePull struct {
	job       transport.Job
	running   transport.Running
	transfer  *transfer
	withdrawn bool
	node      chain.Node[devicePull]
}

// pullByDevice reports whether it has begun to.
func (t *transfer) pullByDevice() bool {
	l := t.flow.link
	flat, ok := t.into.buf.Flat()
	if !ok || t.sourceLength == 0 {
		return false
	}
	p := &devicePull{transfer: t}
	p.job.Verb, p.job.Local, p.job.Source, p.job.Owner = transport.Pull, flat[:t.want], t.source[:t.sourceLength], p
	if !l.device.Can(&p.job) {
		return false
	}
	t.onDevice = p
	l.in.devicePulls.Push(&p.node, p)
	p.running = l.device.Start(&p.job)
	return true
}

// withdraw ends the transfer as soon as the device has let go of the buffer.
func (p *devicePull) withdraw() {
	p.withdrawn = true
	p.running.Stop()
}

// JobEnded implements transport.JobOwner.
func (p *devicePull) JobEnded() {
	t, l := p.transfer, p.transfer.flow.link
	t.onDevice = nil
	l.in.devicePulls.Remove(&p.node)
	l.in.moved += uint64(p.job.Moved.Load())
	switch {
	case p.withdrawn:
		t.withdrawn()
	case p.job.Err != nil:
		l.fellBack("pulling a large message", p.job.Err.Error())
		t.clear() // the sender either sends it, or has withdrawn it
	default:
		t.answer(wire.KindTaken)
		t.deliver()
	}
}
