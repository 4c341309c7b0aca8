package link

import (
	"context"
	"sync"

	"github.com/weft/weft/internal/buffer"
	"github.com/weft/weft/internal/chain"
	"github.com/weft/weft/internal/credit"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/wire"
)

// send is a message on its way out. It is guarded by the send lock, and owns data until it ends.
type send struct {
	Request
	flow     *Flow
	data     buffer.Buffer
	attended bool // its caller waits for it

	serial      uint64
	stage       sendStage
	exposure    transport.Exposure
	sent, want  int              // of a cleared message
	pendingNode chain.Node[send] // in the link's pending
	stageNode   chain.Node[send] // in the flow's backlog, or the link's streams
}

type sendStage uint8

const (
	queued sendStage = iota
	announced
	cleared
)

var blockingSends = sync.Pool{New: func() any { return new(send) }}

// Send sends data, and returns once data may be reused.
func (f *Flow) Send(ctx context.Context, tag uint64, data []byte) error {
	if err := ctx.Err(); err != nil {
		return fault.NotSent(err)
	}
	l := f.link
	l.out.mu.Lock()
	if f.sendAtOnce(tag, data) {
		l.out.mu.Unlock()
		return nil
	}
	s, _ := blockingSends.Get().(*send)
	s.done.Reuse()
	s.attended = true
	f.submit(s, tag, buffer.Bytes(data))
	l.unlockOut()

	_, err := s.await(ctx)
	s.flow, s.data, s.progress = nil, buffer.Buffer{}, nil
	blockingSends.Put(s)
	return err
}

// StartSend begins to send data.
func (f *Flow) StartSend(ctx context.Context, tag uint64, data buffer.Buffer) *Request {
	s, l := new(send), f.link
	s.prepare(f, tag, data)
	if err := ctx.Err(); err != nil {
		s.finish(fault.NotSent(err))
		return &s.Request
	}
	l.out.mu.Lock()
	if flat, ok := data.Flat(); ok && f.sendAtOnce(tag, flat) {
		s.finish(nil)
	} else {
		f.submit(s, tag, data)
	}
	l.unlockOut()
	return s.follow(ctx)
}

// sendAtOnce sends a small message that nothing stands in the way of.
func (f *Flow) sendAtOnce(tag uint64, data []byte) bool {
	l, cost := f.link, credit.Cost(len(data))
	if l.out.refusal != nil || !f.backlog.Empty() || !f.balance.Inline(len(data)) || !f.balance.Covers(cost) {
		return false
	}
	head := wire.Eager{Space: f.number, Tag: tag}.Append(l.out.head[:0])
	outcome := transport.Full
	if !l.progress.Pinned() {
		outcome = l.lane.Send(head, data, false)
	} else if l.out.staged.len() < maxStagedMessages {
		l.out.staged.add(head, data)
		outcome = transport.Held
	}
	switch outcome {
	case transport.Full:
		return false
	case transport.Held:
		if l.askForPush() {
			l.progress.Summon() // the caller may go on to compute
		}
	case transport.Sent:
	}
	f.balance.Spend(cost)
	l.out.serial++
	return true
}

func (s *send) prepare(f *Flow, tag uint64, data buffer.Buffer) {
	s.progress, s.op, s.status = f.link.progress, s, Status{Tag: tag, Len: data.Len()}
	s.flow, s.data, s.stage = f, data, queued
}

// submit gives s its place in the order.
func (f *Flow) submit(s *send, tag uint64, data buffer.Buffer) {
	out := &f.link.out
	s.prepare(f, tag, data)
	if out.refusal != nil {
		s.finish(fault.NotSent(out.refusal))
		return
	}
	out.serial++
	s.serial = out.serial
	out.pending.Push(&s.pendingNode, s)
	out.stirred = out.stirred || f.backlog.Empty()
	f.backlog.Push(&s.stageNode, s)
	out.waiting.Push(&f.waitingNode, f)
}

// sendBacklog sends what credit allows, and reports whether the lane has room left.
func (f *Flow) sendBacklog() (work int, room bool) {
	for s := f.backlog.Front(); s != nil; s = f.backlog.Front() {
		inline, cost := f.balance.Inline(s.status.Len), credit.Cost(0)
		if inline {
			cost = credit.Cost(s.status.Len)
		}
		if !f.balance.Covers(cost) {
			if f.link.out.peerClosing && f.balance.Tight() {
				s.drop(f.link.fault(fault.ErrClosed, errPeerShutDown))
				continue
			}
			return work, true
		}
		if inline && !s.sendInline() || !inline && !s.announce() {
			return work, false
		}
		f.balance.Spend(cost)
		work++
	}
	f.link.out.waiting.Remove(&f.waitingNode)
	return work, true
}

func (s *send) sendInline() bool {
	l := s.flow.link
	head := wire.Eager{Space: s.flow.number, Tag: s.status.Tag}.Append(l.out.head[:0])
	if !l.sendGathered(head, s.data, 0, s.status.Len) {
		return false
	}
	s.end(nil)
	return true
}

var gatherBuffers = sync.Pool{New: func() any { return new([wire.MaxInline]byte) }}

// sendGathered sends a frame whose payload is length bytes of data, from offset on.
func (l *Link) sendGathered(head []byte, data buffer.Buffer, offset, length int) bool {
	if flat, ok := data.Flat(); ok {
		return l.lane.Send(head, flat[offset:][:length], true) != transport.Full
	}
	payload, _ := gatherBuffers.Get().(*[wire.MaxInline]byte)
	defer gatherBuffers.Put(payload)
	data.Gather(payload[:length], offset)
	return l.lane.Send(head, payload[:length], true) != transport.Full
}

func (s *send) cancel(cause error) {
	l := s.flow.link
	l.out.mu.Lock()
	defer l.unlockOut()
	switch {
	case s.done.Finished() || l.out.phase == ended: // the link's end is about to end it
	case s.stage == queued:
		l.out.stirred = true // the next in line may need less credit
		s.end(fault.NotSent(cause))
	case s == l.out.lent:
		l.lane.Reclaim()
		s.end(nil)
	default:
		l.lane.Reclaim()
		l.signal(wire.KindWithdraw, s.serial)
		s.end(cause)
	}
}

// end gives the buffer back. The lane must not be borrowing it.
func (s *send) end(err error) {
	l := s.flow.link
	if s.stage == queued {
		s.flow.backlog.Remove(&s.stageNode)
	} else {
		l.out.streams.Remove(&s.stageNode)
		delete(l.out.announced, s.serial)
	}
	if l.out.lent == s {
		l.out.lent = nil
	}
	s.revoke()
	l.out.pending.Remove(&s.pendingNode)
	s.finish(err)
	l.passMarkers()
}

// drop ends a send that a shutdown keeps from the peer.
func (s *send) drop(err error) {
	if out := &s.flow.link.out; out.firstDropped == 0 || s.serial < out.firstDropped {
		out.firstDropped = s.serial
	}
	if !s.attended && (s.stage == queued || s.status.Len <= wire.MaxInline) {
		s.flow.link.out.droppedUnseen = true
	}
	s.end(fault.NotSent(err))
}
