package perf

import (
	"cmp"
	"context"
	"encoding/binary"

	"github.com/weft/weft"
)

const wordSize = 8

// mailbox passes messages by puts alone. A message's first word is its number, which the receiver
// waits on, so that word goes last.
type mailbox struct {
	*side
	own    *weft.Region
	theirs weft.Key

	posted, collected uint64
	number            [wordSize]byte
}

func (s *side) openMailbox(ctx context.Context) (m *mailbox, err error) {
	m = &mailbox{side: s}
	if m.own, err = s.offerRegion(ctx, len(s.inbox)); err != nil {
		return nil, err
	}
	m.theirs, err = s.hearKey(ctx)
	return m, err
}

func (m *mailbox) post(ctx context.Context) error {
	if message := m.next(); len(message) > wordSize {
		if err := m.peer.Put(ctx, m.theirs, wordSize, message[wordSize:]); err != nil {
			return err
		}
		if err := m.peer.Fence(); err != nil {
			return err
		}
	}
	m.posted++
	binary.NativeEndian.PutUint64(m.number[:], m.posted)
	return m.peer.Put(ctx, m.theirs, 0, m.number[:])
}

func (m *mailbox) collect(ctx context.Context) error {
	// A put is not atomic, so the word may pass through other values.
	for seen := m.collected; seen != m.collected+1; {
		var err error
		if seen, err = m.own.WaitChange(ctx, 0, seen); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	m.collected++
	if m.verify && len(m.inbox) > wordSize {
		m.compare(m.own.Bytes()[wordSize:], wordSize)
	}
	return nil
}

func pingPuts(ctx context.Context, l *leader) error {
	waiting, cancel := whilePeerLives(ctx, l.peer)
	defer cancel()
	box, err := l.openMailbox(ctx)
	if err != nil {
		return err
	}
	return l.eachBatch(ctx, func(count int) error {
		for range count {
			if err := box.post(ctx); err != nil {
				return err
			}
			if err := box.collect(waiting); err != nil {
				return err
			}
			l.lap()
		}
		return nil
	})
}

func pongPuts(ctx context.Context, f *follower) error {
	waiting, cancel := whilePeerLives(ctx, f.peer)
	defer cancel()
	box, err := f.openMailbox(ctx)
	if err != nil {
		return err
	}
	return f.eachBatch(ctx, func(count int) error {
		for range count {
			if err := box.collect(waiting); err != nil {
				return err
			}
			if err := box.post(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

// whilePeerLives ends a wait on a region, which by itself knows of no peer.
func whilePeerLives(ctx context.Context, peer *weft.Endpoint) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-peer.Done():
			cancel(peer.Err())
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
