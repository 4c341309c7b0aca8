//go:build !linux || !(amd64 || arm64) || weft_portable

package tcp

import (
	"net"

	"github.com/weft/weft/internal/stream"
)

// Kind says how this build drives its sockets.
const Kind = "portable, on net.Conn"

func newSocket(conn net.Conn) (socket stream.Socket, syscalls bool, err error) {
	return newConnSocket(conn), false, nil
}
