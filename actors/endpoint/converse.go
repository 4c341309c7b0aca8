package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"

	"github.com/weft/weft/internal/guard"
	"github.com/weft/weft/wire"
)

var (
	errHungUp   = errors.New("it closed the connection during the handshake")
	errNeedsTLS = errors.New("the listener uses TLS, and the dialler does not")
	errLacksTLS = errors.New("the dialler uses TLS, and the listener does not, or is out of descriptors")
)

// dial connects to address, and expects the certificate of peer there. It returns the
// connection for closing even with an error.
func dial(ctx context.Context, g *guard.Guard, address, peer string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn, err = g.Secure(ctx, conn, peer)
	return conn, explain(err, errLacksTLS)
}

// explain turns a connection's error into one that says what went wrong between the two sides.
// plain is the error for a weft worker that speaks no TLS, or nil once that is ruled out.
func explain(err, plain error) error {
	if header, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain != nil {
		if _, notWeft := wire.RecordLength(header.RecordHeader[:]); notWeft == nil {
			return mismatch{plain, true}
		}
	}
	alert, isOp := errors.AsType[*net.OpError](err)
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case distrusted || isOp && alert.Op == "remote error":
		return mismatch{err, false}
	case errors.Is(err, wire.ErrTLS):
		return mismatch{errLacksTLS, true}
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errHungUp
	}
	return err
}

// converse writes say, if it is not nil, and then reads a record if asked to.
func converse(ctx context.Context, conn net.Conn, say wire.Record, listen bool) (heard wire.Record, err error) {
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })()
	if say != nil {
		_, err = conn.Write(wire.AppendRecord(nil, say))
	}
	if !listen {
		return nil, explain(err, nil)
	}
	// A peer that has hung up may have said why, so a failed write is no reason not to read.
	heard, err = readRecord(conn)
	return heard, explain(err, nil)
}

// readRecord reads no byte past the record, since the lane's frames may follow it.
func readRecord(r io.Reader) (wire.Record, error) {
	record := make([]byte, wire.RecordHeadLength)
	for have := 0; ; {
		n, readErr := r.Read(record[have:])
		have += n
		length, err := wire.RecordLength(record[:have])
		switch {
		case err != nil:
			return nil, err
		case length > 0:
			record = append(record, make([]byte, length-have)...)
			if _, err := io.ReadFull(r, record[have:]); err != nil {
				return nil, err
			}
			return wire.ParseRecord(record)
		case readErr != nil:
			return nil, readErr
		}
	}
}
