package link

import (
	"sync/atomic"

	"github.com/weft/weft/internal/chain"
	"github.com/weft/weft/internal/credit"
	"github.com/weft/weft/wire"
)

// Flow is one link's traffic in one space: what has an order, and credit, of its own.
type Flow struct {
	link  *Link
	space *Space
	deaf  atomic.Pointer[error] // for receives, once the byte stream is closed

	// Guarded by the baton.
	peerNumber wire.Space
	account    credit.Account
	tightNode  chain.Node[Flow]

	// Guarded by the send lock.
	number      wire.Space
	refusal     error // for new sends
	balance     credit.Balance
	backlog     chain.List[send] // waiting for credit, or for room in the lane
	waitingNode chain.Node[Flow]
}

func (f *Flow) open(l *Link, space *Space) {
	f.link, f.space, f.account, f.balance = l, space, credit.Open(&l.hub.pool), credit.NewBalance()
}

// Inbox returns the inbox for this flow's messages alone.
func (f *Flow) Inbox() Inbox { return Inbox{space: f.space, from: f} }

// grant tells the peer what has changed about its credit. It runs under the baton.
func (f *Flow) grant() {
	if frame, ok := f.account.Grant(); ok {
		frame.Space = f.peerNumber
		var b [wire.MaxHead]byte
		f.link.reply(frame.Append(b[:0]))
	}
	if tight := &f.space.hub.tight; f.account.Tight() {
		tight.Push(&f.tightNode, f)
	} else {
		tight.Remove(&f.tightNode)
	}
}

// release returns the credit of a message that is no longer kept. It runs under the baton.
func (f *Flow) release(cost int) {
	f.account.Release(cost)
	if f.account.Due() {
		f.grant()
	}
	f.space.hub.relieve()
}

func (l *Link) onCredit(frame []byte) error {
	grant, err := wire.ParseCredit(frame)
	if err != nil {
		return err
	}
	l.out.mu.Lock()
	defer l.unlockInPoll()
	f, err := l.outgoingFlow(grant.Space)
	if err != nil {
		return err
	}
	l.out.stirred = l.out.stirred || !f.backlog.Empty()
	if grant.Tight && !f.balance.Tight() {
		l.out.stalls++
	}
	return f.balance.Add(grant)
}

func (l *Link) onWaive(frame []byte) error {
	waiver, err := wire.ParseWaive(frame)
	if err != nil {
		return err
	}
	f, err := l.incomingFlow(waiver.Space)
	if err != nil {
		return err
	}
	if err := f.account.Waive(waiver.Bytes); err != nil {
		return err
	}
	f.grant()
	l.hub.relieve()
	return nil
}
