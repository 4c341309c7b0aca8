package worker

import (
	"context"
	"sync"

	"github.com/weft/weft/actors/endpoint/link"
	"github.com/weft/weft/internal/message"
)

// Event says that an endpoint has been established, or has ended.
type Event struct {
	Link   *link.Link
	Ended  bool
	Missed int // events just before this one that were dropped
}

// audience is one reader's queue of events. The supervisor never waits for it.
type audience struct {
	limit   int // at least 2
	arrived chan struct{}

	mu    sync.Mutex
	queue []Event
}

type (
	attend struct {
		message.Worker
		audience *audience
	}
	leave struct {
		message.Worker
		audience *audience
	}
)

// Events has deliver called with each event from now on, starting with one for every endpoint that
// is open, on a goroutine of its own. That calls done once ctx has ended, or the worker has and no
// event is left. Deliver must give up when ctx ends or stop is closed, and say so by returning false.
func (w *Worker) Events(ctx context.Context, deliver func(e Event, stop <-chan struct{}) bool, done func()) {
	a := &audience{limit: 2 * w.config.MaxEndpoints, arrived: make(chan struct{}, 1)}
	w.actor.Tell(attend{audience: a})
	go func() {
		defer done()
		defer w.actor.Tell(leave{audience: a})
		for running := true; running && ctx.Err() == nil; {
			select {
			case <-a.arrived:
			case <-w.stopped:
				running = false
			case <-ctx.Done():
			}
			for _, e := range a.takeAll() {
				if !deliver(e, w.hub.Discarded()) {
					return
				}
			}
		}
	}()
}

func (a *audience) add(e Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.queue) >= a.limit { // the oldest goes, so that an event is left to tell of it
		a.queue[1].Missed += a.queue[0].Missed + 1
		a.queue[0], a.queue = Event{}, a.queue[1:]
	}
	a.queue = append(a.queue, e)
	select {
	case a.arrived <- struct{}{}:
	default:
	}
}

func (a *audience) takeAll() (events []Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	events, a.queue = a.queue, nil
	return events
}

func (s *supervisor) attend(a *audience) {
	s.audiences[a] = struct{}{}
	for _, c := range s.endpoints {
		if c.established {
			a.add(Event{Link: c.link})
		}
	}
}

func (s *supervisor) publish(e Event) {
	for a := range s.audiences {
		a.add(e)
	}
}
