package weft_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft"
)

func TestHandlersMayAnswerEachOtherWithLargeMessages(t *testing.T) {
	const request, reply, rounds = 1, 2, 5
	transports.Pairs(t, func(t *testing.T, a, b side) {
		payload, replies := bytes.Repeat([]byte("weft"), 1<<16), make(chan []byte, 2*rounds)
		for _, s := range []side{a, b} {
			require.NoError(t, s.Worker.Handle(request, func(m weft.ActiveMessage) {
				answer := bytes.Clone(payload)
				assert.NoError(t, m.From.SendActive(t.Context(), reply, nil, answer))
				clear(answer)
			}))
			require.NoError(t, s.Worker.Handle(reply, func(m weft.ActiveMessage) { replies <- m.Keep() }))
		}
		for range rounds {
			require.NoError(t, a.SendActive(t.Context(), request, nil, nil))
			require.NoError(t, b.SendActive(t.Context(), request, nil, nil))
		}
		for range 2 * rounds {
			require.True(t, bytes.Equal(payload, <-replies))
		}
		require.NoError(t, a.Shutdown(t.Context()))
	})
}
