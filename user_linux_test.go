package weft_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/wefttest"
)

const nobody = 65534

// otherUser gives up root, dials the test and then listens for it.
var otherUser = wefttest.NewRole("other user", func(s *stage) {
	require.NoError(s, syscall.Setuid(nobody))
	w, err := weft.NewWorker()
	require.NoError(s, err)
	_, err = w.Dial(s.Context(), s.Args[0])
	require.NoError(s, err)
	listener, err := w.Listen("127.0.0.1:0")
	require.NoError(s, err)
	s.Cue(listener.Addr().String())
	echoToAll(s, w)
})

func TestPeerOfAnotherUserGetsTCPWhoeverDials(t *testing.T) {
	wefttest.Guard(t)
	wefttest.Need(t, "root, to start a peer as another user", os.Geteuid() == 0)
	server := wefttest.Listen(t)
	peer := wefttest.Spawn(t, otherUser, server.Address())
	dialled, err := server.Worker.Dial(t.Context(), peer.Next())
	require.NoError(t, err)
	for _, here := range []side{server.Accept(t), {Endpoint: dialled}} {
		require.Equal(t, "tcp", here.Transport())
		echoes(t, here, large)
	}
}
