//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/weft/weft/rdma/internal/packet"
)

// A lane that has lost its last carrier gives its peer's last words this long, twice over.
const lastWordsTime = 25 * time.Millisecond

// tether is the handshake's connection. An idle queue pair never notices that its peer has gone,
// so the tether's hang-up is the notice of death. It also brings the records that a closing peer
// had not seen acknowledged, and it is the last carrier.
type tether struct {
	lane *lane
	conn net.Conn // nil until wireup is over

	unsent  []byte
	sending chan struct{} // closed once a goroutine has written all of that; nil if none does

	awaited       bool // it will end soon
	ended, hungUp bool
	err           error
}

func (l *lane) tie(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetKeepAlive(false) // its port may be down for long while another rail serves
	}
	l.tether.lane, l.tether.conn = l, conn
	l.background.Go(l.tether.listen)
}

// loops reports whether the peer is on this host.
func (t *tether) loops() bool {
	local, _ := t.conn.LocalAddr().(*net.TCPAddr)
	remote, _ := t.conn.RemoteAddr().(*net.TCPAddr)
	return local != nil && remote != nil && local.IP.Equal(remote.IP)
}

func (t *tether) listen() {
	l := t.lane
	for reader := (&patientReader{conn: t.conn}); ; {
		record, err := readRecord(reader)
		l.fabric.mu.Lock()
		if err != nil {
			t.ended, t.err = true, err
			t.hungUp = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
			l.wake()
			l.fabric.mu.Unlock()
			return
		}
		l.arrive(len(l.rails), record, nil)
		l.proceed()
		l.fabric.mu.Unlock()
	}
}

// patientReader tries once more after a deadline, which may have passed before it could run.
type patientReader struct {
	conn     net.Conn
	extended bool
}

func (r *patientReader) Read(p []byte) (int, error) {
	n, err := r.conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) && !r.extended {
		r.extended = true
		_ = r.conn.SetReadDeadline(time.Now().Add(lastWordsTime))
		return r.conn.Read(p)
	}
	return n, err
}

func readRecord(r io.Reader) ([]byte, error) {
	var head [packet.HeaderLength]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil, err
	}
	header, err := packet.ParseHeader(&head)
	if err != nil {
		return nil, err
	}
	record := make([]byte, len(head)+int(header.Length))
	_, err = io.ReadFull(r, record[copy(record, head[:]):])
	return record, err
}

// await has the tether end soon, with whatever is on its way.
func (t *tether) await() {
	t.awaited = true
	_ = t.conn.SetReadDeadline(time.Now().Add(lastWordsTime))
}

// Credit keeps what waits far below this, unless the peer acknowledges what it has not read.
const maxUnsent = 4 << 20

// send copies a record.
func (t *tether) send(record []byte) {
	if len(t.unsent) > maxUnsent {
		t.lane.fail(errFalseAck)
		return
	}
	if t.unsent = append(t.unsent, record...); t.sending == nil {
		t.sending = make(chan struct{})
		t.lane.background.Go(t.write)
	}
}

func (t *tether) write() {
	mu := &t.lane.fabric.mu
	mu.Lock()
	defer mu.Unlock()
	for len(t.unsent) > 0 {
		records := t.unsent
		t.unsent = nil
		mu.Unlock()
		_, _ = t.conn.Write(records) // listen reports a failure, after what had arrived
		mu.Lock()
	}
	close(t.sending)
	t.sending = nil
}
