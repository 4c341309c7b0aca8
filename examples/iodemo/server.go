package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/weft/weft"
)

const activeHandler weft.HandlerID = 1

func (n *node) listen(ctx context.Context, address string) error {
	if err := n.worker.Handle(activeHandler, n.handleActive); err != nil {
		return err
	}
	listener, err := n.worker.Listen(address)
	if err != nil {
		return err
	}
	n.tell(report{Listening: listener.Addr().String()})
	go func() {
		for {
			client, err := listener.Accept(ctx)
			if err != nil {
				n.failUnlessDone(ctx, err)
				return
			}
			go func() { n.failUnlessDone(ctx, n.serve(ctx, client)) }()
		}
	}()
	return nil
}

func (n *node) failUnlessDone(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		n.fail(err)
	}
}

// serve hands a client a region's key, and then answers its requests. A loss is no error.
func (n *node) serve(ctx context.Context, client *weft.Endpoint) error {
	id, err := strconv.ParseUint(client.Identity().ClientID, 16, 64)
	if err != nil {
		return client.Close() // some other program's
	}
	s := &session{id: sessionID(id), endpoint: client, actives: &sequence{session: sessionID(id), kind: active}}
	n.begin(s, "the greeting")
	region, err := n.newRegion(id%2 == 0)
	if err != nil {
		return err
	}
	defer n.end(s)
	defer region.Close()
	n.tell(report{Opened: s.id})
	key, err := region.Key().MarshalBinary()
	if err != nil {
		return err
	}
	if err := client.Send(ctx, 0, key); err != nil && !isLoss(err) {
		return err
	}
	received, err := n.answer(ctx, s)
	if !isLoss(err) {
		return fmt.Errorf("serving %s: %w", client, err)
	}
	n.tell(report{Ended: &mark{s.id, received, errors.Is(err, weft.ErrClosed)}})
	return nil
}

func (n *node) newRegion(shareable bool) (*weft.Region, error) {
	const access = weft.RemoteRead | weft.RemoteWrite | weft.RemoteAtomic
	if shareable {
		return n.worker.Alloc(regionSize, access)
	}
	return n.worker.Register(weft.Bytes(make([]byte, regionSize)), access)
}

// answer ends only when a receive fails: what had arrived before a loss must still be there.
// It returns how many requests came without a gap.
func (n *node) answer(ctx context.Context, s *session) (received uint64, err error) {
	requests, replies := sequence{session: s.id, kind: request}, sequence{session: s.id, kind: reply}
	for {
		if requests.next%8 == 0 {
			time.Sleep(n.pause / 4) // so that faults find messages that are unmatched
		}
		n.begin(s, "the server's RecvBytes")
		data, got, err := s.endpoint.RecvBytes(ctx, weft.Any())
		if err != nil {
			return received, err
		}
		number := uint64(got.Tag)
		if number > requests.next && hasEnded(s.endpoint) {
			// A large message is lost with its sender, and later ones that arrived whole are not.
			// The ledger knows whether a flush had covered it.
			requests.next = number
		}
		if err := requests.verify(number, data); err != nil {
			return received, err
		}
		n.count(counts{Messages: 1, Bytes: uint64(len(data))})
		if number != received {
			continue
		}
		received++

		n.begin(s, "the server's Send")
		number, data = replies.produce()
		if err := s.endpoint.Send(ctx, weft.Tag(number), data); err != nil && !isLoss(err) {
			return received, err
		}
		clear(data)
	}
}

// hasEnded allows a moment for Done to follow what a receive has already shown.
func hasEnded(e *weft.Endpoint) bool {
	select {
	case <-e.Done():
	case <-time.After(tick):
	}
	return e.Err() != nil
}

func (n *node) handleActive(m weft.ActiveMessage) {
	var expected *sequence
	n.locked(func() {
		for s := range n.sessions {
			if s.endpoint == m.From {
				expected = s.actives
			}
		}
	})
	switch {
	case expected == nil: // its session has ended
	case len(m.Header) != 8:
		n.fail(fmt.Errorf("%w: a header of %d bytes", errCorrupt, len(m.Header)))
	default:
		if err := expected.verify(binary.LittleEndian.Uint64(m.Header), m.Data); err != nil {
			n.fail(err)
		}
		n.count(counts{Actives: 1, Bytes: uint64(len(m.Data))})
	}
}
