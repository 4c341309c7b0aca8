package link

import (
	"errors"

	"github.com/weft/weft/internal/chain"
	"github.com/weft/weft/internal/credit"
	"github.com/weft/weft/wire"
)

// Flow is one link's traffic in one space: what has an order, and credit, of its own.
type Flow struct {
	link   *Link
	space  *Space
	number wire.Space

	// Guarded by the baton.
	account   credit.Account
	tightNode chain.Node[Flow]

	// Guarded by the send lock.
	balance     credit.Balance
	backlog     chain.List[send] // waiting for credit, or for room in the lane
	waitingNode chain.Node[Flow]
}

var errNoSpace = errors.New("it used a space that is not open")

func (f *Flow) open(l *Link, space *Space) {
	*f = Flow{link: l, space: space, account: credit.Open(&l.hub.pool), balance: credit.NewBalance()}
}

// Inbox returns the inbox for this flow's messages alone.
func (f *Flow) Inbox() Inbox { return Inbox{space: f.space, from: f.link} }

func (l *Link) flow(number wire.Space) (*Flow, error) {
	if number != 0 {
		return nil, errNoSpace
	}
	return &l.main, nil
}

// grant tells the peer what has changed about its credit. It runs under the baton.
func (f *Flow) grant() {
	if frame, ok := f.account.Grant(); ok {
		frame.Space = f.number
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
	f, err := l.flow(grant.Space)
	if err != nil {
		return err
	}
	l.out.mu.Lock()
	defer l.unlockInPoll()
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
	f, err := l.flow(waiver.Space)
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
