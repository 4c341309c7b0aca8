package weft_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/wefttest"
)

var largeThenSmall = wefttest.NewPeer("large then small", func(s *stage, here side) {
	s.Await("go")
	require.NoError(s, activate(here, 1, 1, large))
	require.NoError(s, activate(here, 1, 2, small))
	s.Linger()
})

func TestFrozenPeersPayloadHoldsUpNoOtherPeer(t *testing.T) {
	unpulled := protocols.Where(func(row wefttest.Row) bool { return row.Transport == "tcp" || row.ShmCopy == "ring" })
	for _, fate := range []string{"thawed", "killed"} {
		t.Run(fate, func(t *testing.T) {
			unpulled.Run(t, func(t *testing.T) {
				server := wefttest.Listen(t)
				fromPeer, peer := server.Spawn(t, largeThenSmall)
				other, _ := server.Connect(t)
				turn := make(chan struct{})
				messages := handled(t, server.Worker, 1, weft.Place(func(from *weft.Endpoint, _ []byte, size int) (weft.Buffer, bool) {
					if from == fromPeer.Endpoint {
						turn <- struct{}{}
						<-turn
					}
					return weft.Bytes(make([]byte, size)), true
				}))
				peer.Cue("go")
				<-turn
				peer.Freeze()
				close(turn)

				othersArrive := func() {
					for _, size := range []int{small, large} {
						require.NoError(t, activate(other, 1, 9, size))
						activated(t, <-messages, 9, size)
					}
				}
				othersArrive()
				if fate == "thawed" {
					peer.Thaw()
					activated(t, <-messages, 1, large)
					activated(t, <-messages, 2, small)
				} else {
					peer.Kill()
					<-fromPeer.Done()
				}
				othersArrive()
			})
		})
	}
}
