package link

import (
	"errors"
	"fmt"
	"math"

	"github.com/weft/weft/internal/chain"
	"github.com/weft/weft/internal/credit"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/wire"
)

// transfer is the receiver's half of a rendezvous. The baton guards it.
type transfer struct {
	arrival
	id           uint64
	source       [wire.MaxSource]byte
	sourceLength uint8
	attended     bool

	into      *receive // nil until there is a buffer
	got, want int
	pullNode  chain.Node[transfer] // linked while it is pulled rather than sent
	err       error                // why it ended while claimed
}

var errCancelled = errors.New("its sender cancelled it")

func (l *Link) onAnnounce(frame []byte) error {
	announce, err := wire.ParseAnnounce(frame)
	if err != nil {
		return err
	}
	if announce.Length > math.MaxInt || announce.ID == 0 || l.in.transfers[announce.ID] != nil {
		return fmt.Errorf("it announced message %d twice, or with an impossible length of %d", announce.ID, announce.Length)
	}
	f, err := l.flow(announce.Space)
	if err != nil {
		return err
	}
	if err := f.admit(credit.Cost(0)); err != nil {
		return err
	}
	t := &transfer{id: announce.ID, attended: announce.Attended}
	t.fill(f, announce.Tag, int(announce.Length), credit.Cost(0))
	t.transfer, t.sourceLength = t, uint8(copy(t.source[:], announce.Source))
	if l.in.transfers == nil {
		l.in.transfers = map[uint64]*transfer{}
	}
	l.in.transfers[t.id] = t

	switch r := f.space.receiver(l, announce.Tag, t.length); {
	case r != nil:
		r.take(&t.arrival)
	case l.in.refusing:
		t.answer(wire.KindRefused)
	default:
		f.space.keep(&t.arrival)
	}
	if f.account.Due() {
		f.grant()
	}
	return nil
}

// begin moves the payload into r's buffer.
func (t *transfer) begin(r *receive) {
	l := t.flow.link
	t.into, t.want = r, min(t.length, r.buf.Len())
	l.in.moving++
	_, flat := r.buf.Flat()
	switch {
	case t.want == 0:
		t.answer(wire.KindTaken)
		r.succeed()
	case flat && t.sourceLength > 0 && l.puller != nil && l.puller.Prefers(t.want, t.attended):
		l.in.pulls.Push(&t.pullNode, t)
		l.slot.Activate()
	default:
		t.clear()
	}
}

// clear asks the sender for the payload.
func (t *transfer) clear() {
	l := t.flow.link
	l.in.pulls.Remove(&t.pullNode)
	t.got = 0
	var b [wire.MaxHead]byte
	l.reply(wire.Clear{ID: t.id, Length: uint64(t.want)}.Append(b[:0]))
}

// answer ends a transfer that the sender takes no further part in, and tells it.
func (t *transfer) answer(kind wire.Kind) {
	t.remove()
	t.flow.link.replySignal(kind, t.id)
}

func (t *transfer) remove() {
	l := t.flow.link
	delete(l.in.transfers, t.id)
	l.in.pulls.Remove(&t.pullNode)
	if t.into != nil {
		l.in.moving--
	}
}

// abort ends a transfer whose payload will never come. It returns the receive that waits for it, if any.
func (t *transfer) abort(err error) *receive {
	t.remove()
	t.err = err
	if t.entry.Queued() {
		t.flow.space.forget(&t.arrival)
	}
	return t.into
}

// pull moves a slice of one message, and lets the next have its turn.
func (l *Link) pull() (work int) {
	t := l.in.pulls.Front()
	dst := t.into.buf.Run(t.got)
	n, err := l.puller.Pull(dst[:min(t.want-t.got, bulkPerPoll)], t.source[:t.sourceLength], t.got)
	l.in.moved += uint64(n)
	switch t.got += n; {
	case err != nil:
		t.clear() // the sender either sends it, or has withdrawn it
	case t.got == t.want:
		t.answer(wire.KindTaken)
		t.into.succeed()
	default:
		l.in.pulls.Remove(&t.pullNode)
		l.in.pulls.Push(&t.pullNode, t)
	}
	return 1
}

func (l *Link) onData(frame []byte, bulk int) error {
	data, payload, err := wire.ParseData(frame)
	if err != nil {
		return err
	}
	t := l.in.transfers[data.ID]
	if t == nil || t.into == nil || t.pullNode.Linked() || data.Offset != uint64(t.got) || len(payload)+bulk > t.want-t.got {
		return fmt.Errorf("it sent a fragment of message %d that was not asked for", data.ID)
	}
	t.into.buf.Scatter(t.got, payload)
	l.in.landing, l.in.bulkLeft = t, bulk
	l.landed(len(payload))
	return nil
}

func (l *Link) readBulk() (int, error) {
	t := l.in.landing
	dst := t.into.buf.Run(t.got)
	n, err := l.lane.ReadBulk(dst[:min(len(dst), l.in.bulkLeft)])
	l.in.bulkLeft -= n
	l.landed(n)
	return n, err
}

func (l *Link) landed(n int) {
	t := l.in.landing
	l.in.moved += uint64(n)
	if l.in.bulkLeft == 0 {
		l.in.landing = nil
	}
	if t.got += n; t.got == t.want {
		t.remove()
		t.into.succeed()
	}
}

func (l *Link) onWithdraw(id uint64) {
	t := l.in.transfers[id]
	if t == nil {
		return // it was taken first
	}
	err := l.fault(fault.ErrWithdrawn, errCancelled)
	if r := t.abort(err); r != nil {
		r.lose(err)
	}
}
