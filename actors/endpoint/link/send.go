package link

import (
	"context"
	"sync"

	"github.com/weft/weft/internal/buffer"
	"github.com/weft/weft/internal/chain"
	"github.com/weft/weft/internal/cost"
	"github.com/weft/weft/internal/credit"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/wire"
)

// SendOptions say how a message should travel.
type SendOptions struct {
	Goal        cost.Goal
	Synchronous bool // the send ends only once matched

	// A chunk of the byte stream is pushed if credit allows, whatever the table says. It is never
	// pulled or striped, since a writer that gives up must know whether it will arrive.
	chunk  bool
	header []byte // of an active message
}

// send is a message on its way out. It is guarded by the send lock, and owns data until it ends.
type send struct {
	Request
	SendOptions
	flow     *Flow
	data     buffer.Buffer
	attended bool // its caller waits for it
	reached  bool // by the receiver's GPU
	readiness

	serial      uint64
	stage       sendStage
	exposure    transport.Exposure
	source      []byte // of an exposure to a device
	stream      outgoing
	pendingNode chain.Node[send]
	backlogNode chain.Node[send]
}

type sendStage uint8

const (
	queued sendStage = iota
	announced
	streaming
)

var blockingSends = sync.Pool{New: func() any { return new(send) }}

// Send sends data, and returns once data may be reused.
func (f *Flow) Send(ctx context.Context, tag uint64, data []byte) error {
	if err := ctx.Err(); err != nil {
		return fault.NotSent(err)
	}
	f.link.out.mu.Lock()
	if f.sendAtOnce(tag, data) {
		f.link.out.mu.Unlock()
		return nil
	}
	return f.sendAndWait(ctx, tag, buffer.Bytes(data), SendOptions{})
}

// sendAndWait is entered with the send lock, and releases it.
func (f *Flow) sendAndWait(ctx context.Context, tag uint64, data buffer.Buffer, options SendOptions) error {
	s := f.submitBorrowed(tag, data, options)
	_, err := s.await(ctx)
	s.giveBack()
	return err
}

// submitBorrowed begins the send of a blocking call. It is entered with the send lock, and releases it.
func (f *Flow) submitBorrowed(tag uint64, data buffer.Buffer, options SendOptions) *send {
	s, _ := blockingSends.Get().(*send)
	s.done.Reuse()
	s.prepare(f, tag, data, options)
	s.attended = true
	f.submit(s)
	f.link.unlockOut()
	return s
}

func (s *send) giveBack() {
	s.flow, s.data, s.header, s.progress = nil, buffer.Buffer{}, nil, nil
	blockingSends.Put(s)
}

// StartSend begins to send data.
func (f *Flow) StartSend(ctx context.Context, tag uint64, data buffer.Buffer, options SendOptions) *Request {
	return f.startSend(ctx, tag, nil, data, options)
}

// startSend takes a prefix only with GPU memory that fits in one frame together with it.
func (f *Flow) startSend(ctx context.Context, tag uint64, prefix []byte, data buffer.Buffer, options SendOptions) *Request {
	s, l := new(send), f.link
	s.prepare(f, tag, data, options)
	if err := ctx.Err(); err != nil {
		s.finish(fault.NotSent(err))
		return &s.Request
	}
	if s.data = s.use(data); s.work != nil {
		s.status.Len += len(prefix)
		s.data = l.prepareSource(&s.readiness, prefix, s.data)
	}
	l.out.mu.Lock()
	if flat, ok := data.Flat(); ok && !options.Synchronous && f.sendAtOnce(tag, flat) {
		s.finish(nil)
	} else {
		if s.data.Work() != nil {
			s.work.OnRuin(s.ruined)
		}
		f.submit(s)
	}
	l.unlockOut()
	return s.follow(ctx)
}

// sendAtOnce sends a small message that nothing stands in the way of.
func (f *Flow) sendAtOnce(tag uint64, data []byte) bool {
	l, price := f.link, credit.Cost(len(data))
	if f.refusal != nil || !f.backlog.Empty() || len(data) > l.out.limits[cost.Balanced].inline ||
		!f.balance.Inline(len(data)) || !f.balance.Covers(price) ||
		!l.writeAtOnce(wire.Eager{Space: f.number, Tag: tag}.Put((*[wire.EagerHead]byte)(l.out.head[:])), data) {
		return false
	}
	f.balance.Spend(price)
	l.out.traffic[Inline].add(len(data))
	return true
}

// writeAtOnce sends a frame that is a whole operation, unless it would have to wait.
func (l *Link) writeAtOnce(head, body []byte) bool {
	outcome, more := transport.Full, false
	switch staged := l.out.staged.len(); {
	case l.out.refusal != nil:
	case !l.progress.Pinned() && staged == 0:
		more = l.traits.Syscalls && l.progress.Crowded()
		outcome = l.lane.Send(head, body, more)
	case l.progress.Pinned() && staged < maxStagedMessages:
		l.out.staged.add(head, body)
		outcome = transport.Held
	}
	if outcome == transport.Full {
		return false
	}
	if outcome == transport.Held && l.askForPush() && !more {
		l.progress.Summon() // the caller may go on to compute
	}
	l.out.serial++
	return true
}

func (s *send) prepare(f *Flow, tag uint64, data buffer.Buffer, options SendOptions) {
	s.progress, s.op, s.status = f.link.progress, s, Status{Tag: tag, Len: data.Len()}
	s.flow, s.data, s.SendOptions, s.stage = f, data, options, queued
}

// submit gives s its place in the order. Before that, it may let go of the send lock for a while.
func (f *Flow) submit(s *send) {
	out := &f.link.out
	if f.link.device != nil {
		s.exposeToDevice()
	}
	for _, refusal := range [...]error{out.refusal, f.refusal} {
		if refusal != nil {
			s.revoke(false)
			s.finish(fault.NotSent(refusal))
			return
		}
	}
	out.serial++
	s.serial, s.since = out.serial, s.progress.Stamp()
	out.pending.Push(&s.pendingNode, s)
	out.stirred = out.stirred || f.backlog.Empty()
	f.backlog.Push(&s.backlogNode, s)
	out.waiting.Push(&f.waitingNode, f)
}

// plan chooses how s goes, given the credit that there is now, and returns what that costs.
func (s *send) plan() (protocol cost.Protocol, manner wire.Manner, price int) {
	length, balance, limits := s.status.Len, &s.flow.balance, s.flow.link.out.limits[s.Goal]
	if s.attended {
		manner = wire.Attended
	}
	switch {
	case s.Synchronous || s.failure != nil:
	case length <= wire.MaxInline:
		if length <= limits.inline && balance.Inline(length) {
			return cost.Inline, 0, credit.Cost(length)
		}
	case length > limits.push && !s.chunk:
	case s.work != nil && (s.exposure != nil || s.flow.link.reachable()): // which may spare it the stages
	case length <= balance.Pushable():
		return cost.Push, wire.Pushed, credit.Cost(length)
	default:
		manner |= wire.Cramped
	}
	return cost.Rendezvous, manner, credit.Cost(len(s.header))
}

// sendBacklog sends what credit allows, and reports whether the lane has room left.
func (f *Flow) sendBacklog() (work int, room bool) {
	for s := f.backlog.Front(); s != nil; s = f.backlog.Front() {
		if s.held {
			return work, true
		}
		protocol, manner, price := s.plan()
		if !f.balance.Covers(price) {
			if f.link.out.peerClosing && f.balance.Tight() {
				s.drop()
				continue
			}
			return work, true
		}
		if protocol == cost.Inline && !s.sendInline() || protocol != cost.Inline && !s.announce(manner) {
			return work, false
		}
		f.balance.Spend(price)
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
	l.out.traffic[Inline].add(s.status.Len)
	s.end(nil)
	return true
}

func (s *send) cancel(cause error) {
	l := s.flow.link
	l.out.mu.Lock()
	defer l.unlockOut()
	if !s.ended() && l.out.phase != ended { // or else the link's end is about to end it
		s.withdraw(cause)
	}
}

func (s *send) withdraw(cause error) {
	switch l := s.flow.link; {
	case s.stage == queued:
		l.out.stirred = true // the next in line may need less credit
		s.end(fault.NotSent(cause))
	case l.lent == &s.stream:
		s.end(nil)
	default:
		l.signal(wire.KindWithdraw, s.serial)
		s.end(cause)
	}
}

// end gives the buffer back.
func (s *send) end(err error) {
	l := s.flow.link
	if s.stage == queued {
		s.flow.backlog.Remove(&s.backlogNode)
	} else {
		l.stopStream(&s.stream)
		delete(l.out.announced, s.serial)
	}
	s.revoke(s.stage == announced)
	l.out.pending.Remove(&s.pendingNode)
	s.finish(err)
	l.passMarkers()
}

// drop ends a send that a shutdown keeps from the peer.
func (s *send) drop() {
	l := s.flow.link
	if l.out.firstDropped == 0 || s.serial < l.out.firstDropped {
		l.out.firstDropped = s.serial
	}
	if !s.attended && !s.Synchronous && (s.stage == queued || s.status.Len <= wire.MaxInline) {
		l.out.droppedUnseen = true
	}
	s.end(fault.NotSent(l.fault(fault.ErrClosed, errPeerShutDown)))
}
