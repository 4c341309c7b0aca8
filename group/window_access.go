package group

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/weft/weft"
)

// Put writes data into a rank's region, from a byte offset on, and returns once data may be reused.
func (w *Window) Put(ctx context.Context, rank int, offset int64, data []byte) error {
	return w.access(ctx, rank, offset, len(data), func(ctx context.Context, e *weft.Endpoint) error {
		if e == nil {
			copy(w.memory[offset:], data)
			return nil
		}
		defer w.wrote(rank, false)
		return e.Put(ctx, w.keys[rank], offset, data)
	})
}

// Get fills buf from a rank's region.
func (w *Window) Get(ctx context.Context, rank int, offset int64, buf []byte) error {
	return w.access(ctx, rank, offset, len(buf), func(ctx context.Context, e *weft.Endpoint) error {
		if e == nil {
			copy(buf, w.memory[offset:])
			return nil
		}
		return e.Get(ctx, w.keys[rank], offset, buf)
	})
}

// writes counts what has gone to a rank and is not known to have taken effect.
type writes struct{ all, accumulations int }

func (w *Window) wrote(rank int, accumulation bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.written[rank] == nil {
		w.written[rank] = new(writes)
	}
	if w.written[rank].all++; accumulation {
		w.written[rank].accumulations++
	}
}

// Flush waits until all that this rank has written to another has taken effect there.
func (w *Window) Flush(ctx context.Context, rank int) error {
	w.mu.Lock()
	counter, before := w.written[rank], writes{}
	if counter != nil {
		before = *counter
	}
	w.mu.Unlock()
	return w.with(ctx, rank, func(ctx context.Context, e *weft.Endpoint) error {
		if counter == nil {
			return nil
		}
		err := e.Flush(ctx)
		if err == nil && before.accumulations > 0 {
			err = w.request(ctx, e, rank, syncRequest, w.nextSerial())
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if err == nil && w.written[rank] == counter && *counter == before {
			delete(w.written, rank)
		}
		return err
	})
}

// Fence is a collective, after which all that any rank wrote before it is visible everywhere.
func (w *Window) Fence(ctx context.Context) error {
	w.mu.Lock()
	ranks := slices.Collect(maps.Keys(w.written))
	w.mu.Unlock()
	var errs error
	for _, rank := range ranks {
		errs = errors.Join(errs, w.Flush(ctx, rank))
	}
	if err := w.group.perform(ctx, &call{signature: signature{Kind: barrier, For: "Fence"}}); err != nil {
		return err
	}
	return errs
}

func (w *Window) access(ctx context.Context, rank int, offset int64, length int, do func(context.Context, *weft.Endpoint) error) error {
	return w.with(ctx, rank, func(ctx context.Context, e *weft.Endpoint) error {
		if size := w.Len(rank); offset < 0 || offset > size || int64(length) > size-offset {
			return fmt.Errorf("group: %w: %d bytes at %d, in rank %d's region of %d", weft.ErrAccess, length, offset, rank, size)
		}
		if length == 0 {
			return nil
		}
		return do(ctx, e)
	})
}

// with runs do on the endpoint to a rank, or on nil for this one, and has it end with the window.
func (w *Window) with(ctx context.Context, rank int, do func(context.Context, *weft.Endpoint) error) (err error) {
	g := w.group
	if rank < 0 || rank >= g.Size() {
		return fmt.Errorf("group: there is no rank %d in a window of %d", rank, g.Size())
	}
	bounded := &either{Context: ctx, other: w.life}
	defer bounded.release()
	var e *weft.Endpoint
	if err = bounded.Err(); err == nil && rank != g.rank {
		e, err = g.Endpoint(bounded, rank)
	}
	if err == nil {
		err = do(bounded, e)
	}
	if ended := errors.Is(err, weft.ErrPeerLost) || errors.Is(err, weft.ErrClosed) || errors.Is(err, io.EOF); ended && !errors.Is(err, ErrFailed) {
		select { // for the group to learn of it too
		case <-g.peers[rank].ended:
		case <-bounded.Done():
		}
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case w.life.Err() != nil || g.Err() != nil:
		return cmp.Or(g.Err(), errClosed)
	}
	return err
}
