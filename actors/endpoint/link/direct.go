package link

import (
	"github.com/weft/weft/internal/credit"
	"github.com/weft/weft/internal/match"
	"github.com/weft/weft/wire"
)

// A direct receive looks at shared memory this often, about a microsecond, before it is posted.
const directPolls = 256

// recvDirect takes a small message straight from the lane, if that is the next thing in it and
// no other receive has a claim. It holds the baton throughout, so it counts as the youngest
// receive without being posted. Failing that, it has changed nothing but for making progress.
func (in Inbox) recvDirect(m Match, buf []byte) (Status, bool) {
	var l *Link
	pattern := match.Pattern{Tag: m.Tag, Mask: m.Mask}
	if in.from != nil {
		l, pattern.Peer = in.from.link, in.from.link.id
	} else if l, _ = in.space.hub.progress.OnlyActive().(*Link); l == nil {
		return Status{}, false
	}
	if !l.slot.MayPollAlone() || l.landing.left > 0 || l.needsPush.Load() || l.in.gpuPuts != nil ||
		in.space.unmatched.Len() > 0 && in.space.unmatched.Find(pattern) != nil {
		return Status{}, false
	}
	frame, bulk, err := l.lane.Next()
	for polls := directPolls; frame == nil && err == nil && !l.traits.Syscalls && !l.traits.Driven && polls > 0; polls-- {
		frame, bulk, err = l.lane.Next()
	}
	if frame == nil {
		if err != nil {
			l.broke(err)
		}
		return Status{}, false
	}
	l.in.heard++
	if wire.Kind(frame[0]) == wire.KindEager && bulk == 0 {
		if status, ok := l.takeDirect(in.space, m, frame, buf); ok {
			return status, true
		}
	}
	if err := l.dispatch(frame, bulk); err != nil {
		l.broke(violation(err))
	}
	return Status{}, false
}

// takeDirect leaves all but the plain case to dispatch.
func (l *Link) takeDirect(space *Space, m Match, frame, buf []byte) (Status, bool) {
	head, payload, err := wire.ParseEager(frame)
	if err != nil || (head.Tag^m.Tag)&m.Mask != 0 || len(payload) > len(buf) ||
		space.posted.Len() > 0 && space.posted.Find(l.id, head.Tag) != nil {
		return Status{}, false
	}
	f, err := l.incomingFlow(head.Space)
	if err != nil || f.space != space || f.admit(credit.Cost(len(payload))) != nil {
		return Status{}, false
	}
	l.in.traffic[Inline].add(copy(buf, payload))
	if f.account.Due() {
		f.grant()
	}
	return Status{Tag: head.Tag, Len: len(payload), From: l}, true
}
