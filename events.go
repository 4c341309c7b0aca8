package weft

import (
	"context"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/weft/weft/actors/worker"
)

// Event says that an endpoint has been established, or has ended.
type Event struct {
	Endpoint *Endpoint
	Err      error // nil if it has been established; or else why it ended, as [Endpoint.Err] has it
	// Missed counts the events just before this one that were dropped, because more than twice
	// WEFT_MAX_ENDPOINTS were waiting for their reader.
	Missed int
}

// Events returns a channel of the worker's events, which starts with one for each endpoint that is
// open. It is closed when ctx ends, or the worker has stopped; [Worker.Close] may drop the last
// events. A slow reader delays nothing else.
func (w *Worker) Events(ctx context.Context) <-chan Event {
	events := make(chan Event)
	w.engine.Events(ctx, func(e worker.Event, closed <-chan struct{}) bool {
		select {
		case events <- eventOf(e):
			return true
		case <-ctx.Done():
		case <-closed:
		}
		return false
	}, func() { close(events) })
	return events
}

// SendEvents is [Worker.Events] for a protoactor actor: sender, such as an actor system's Root,
// sends it each [Event].
func (w *Worker) SendEvents(ctx context.Context, sender actor.SenderContext, to *actor.PID) {
	w.engine.Events(ctx, func(e worker.Event, _ <-chan struct{}) bool {
		sender.Send(to, eventOf(e))
		return true
	}, func() {})
}

func eventOf(e worker.Event) Event {
	event := Event{Endpoint: (*Endpoint)(e.Link), Missed: e.Missed}
	if e.Ended {
		event.Err = e.Link.Err()
	}
	return event
}
