//go:build !linux || !(amd64 || arm64) || weft_portable

package tcp

import (
	"net"

	"github.com/weft/weft/internal/transport"
)

// Kind says how this build drives its sockets.
const Kind = "portable, on net.Conn"

func newCandidate(_ net.Conn, traits transport.Traits) (transport.Candidate, error) {
	return onConn{traits}, nil
}
