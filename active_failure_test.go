package weft_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/wefttest"
)

// reporting connects to a worker whose errors come on a channel.
func reporting(t *testing.T, opts ...weft.Option) (a, b side, reports <-chan error) {
	t.Helper()
	errs := make(chan error, 10)
	a, b = wefttest.Listen(t, append(opts, weft.OnError(func(err error) { errs <- err }))...).Connect(t)
	return a, b, errs
}

func TestPanicIsReportedAndLaterMessagesArrive(t *testing.T) {
	transports.Run(t, func(t *testing.T) {
		a, b, reports := reporting(t)
		require.NoError(t, b.Worker.Handle(1, func(weft.ActiveMessage) { panic("in the handler") }))
		for _, size := range []int{small, large} {
			require.NoError(t, activate(a, 1, 1, size))
			require.ErrorContains(t, <-reports, "in the handler")
		}
		later := handled(t, b.Worker, 2, weft.Place(func(*weft.Endpoint, []byte, int) (weft.Buffer, bool) { panic("in Place") }))
		require.ErrorIs(t, activate(a, 2, 1, large), weft.ErrRejected)
		require.ErrorContains(t, <-reports, "in Place")

		require.NoError(t, activate(a, 2, 2, small))
		activated(t, <-later, 2, small)
		require.EqualValues(t, 3, b.Worker.Stats().HandlerPanics)
	})
}

func TestMessageWithoutAHandlerIsCountedAndReported(t *testing.T) {
	transports.Run(t, func(t *testing.T) {
		a, b, reports := reporting(t)
		require.NoError(t, activate(a, 77, 1, small))
		require.ErrorContains(t, <-reports, "id 77")

		messages := handled(t, b.Worker, 77)
		require.NoError(t, activate(a, 77, 2, small))
		activated(t, <-messages, 2, small)

		require.NoError(t, b.Worker.Handle(77, nil))
		require.ErrorIs(t, activate(a, 77, 3, large), weft.ErrRejected)
		require.ErrorIs(t, <-reports, weft.ErrNoHandler)
		require.EqualValues(t, 2, b.Worker.Stats().Unhandled)
		wefttest.ExpectNothing(t, b.Worker)
	})
}

func TestActivePayloadAboveTheLimitIsRefused(t *testing.T) {
	transports.Run(t, func(t *testing.T) {
		a, b, reports := reporting(t, weft.RecvBytesLimit(large-1))
		messages := handled(t, b.Worker, 1)
		require.ErrorIs(t, activate(a, 1, 1, large), weft.ErrRejected)
		require.ErrorIs(t, <-reports, weft.ErrTooLarge)
		require.NoError(t, activate(a, 1, 2, large-1))
		activated(t, <-messages, 2, large-1)
	})
}

func TestHandlerMayCloseItsEndpointAndItsWorker(t *testing.T) {
	transports.Pairs(t, func(t *testing.T, a, b side) {
		closed := make(chan error, 2)
		require.NoError(t, b.Worker.Handle(1, func(m weft.ActiveMessage) {
			closed <- m.From.Close()
			closed <- b.Worker.Close()
		}))
		require.NoError(t, activate(a, 1, 1, small))
		require.NoError(t, <-closed)
		require.NoError(t, <-closed)
		<-a.Done()
		require.ErrorIs(t, b.Err(), weft.ErrClosed)
	})
}

var activeFarewell = wefttest.NewPeer("active farewell", func(s *stage, here side) {
	s.Await("go")
	for tag := range weft.Tag(20) {
		require.NoError(s, activate(here, 1, tag, small))
	}
	require.NoError(s, here.Shutdown(s.Context()))
})

func TestActiveMessagesOutliveTheirSender(t *testing.T) {
	transports.Peers(t, activeFarewell, func(t *testing.T, here side, peer *process) {
		messages := make(chan weft.ActiveMessage)
		require.NoError(t, here.Worker.Handle(1, func(m weft.ActiveMessage) { messages <- weft.ActiveMessage{Data: m.Keep()} }))
		peer.Cue("go")
		peer.Succeeds()
		for tag := range weft.Tag(20) {
			wefttest.Same(t, wefttest.Payload(tag, small), (<-messages).Data)
		}
	})
}
