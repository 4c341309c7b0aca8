//go:build !linux || !(amd64 || arm64) || weft_portable

package tcp

import (
	"net"

	"github.com/weft/weft/internal/stream"
	"github.com/weft/weft/internal/transport"
)

// Kind says how this build drives its sockets.
const Kind = "portable, on net.Conn"

func newSocket(conn net.Conn, _ *transport.Traits) (stream.Socket, error) {
	return newConnSocket(conn), nil
}
