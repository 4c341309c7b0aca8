//go:build linux && (amd64 || arm64) && !weft_portable && !softrdma

package rdma_test

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft"
	"github.com/weft/weft/rdma/internal/double"
	"github.com/weft/weft/rdma/internal/packet"
)

// The targets for these metrics are in bench/rows.go. Both sides are in this process, so every
// count has what the receiver does too.

// testbed is two workers on the double, of which the first dials.
type testbed struct {
	*testing.B
	library  *double.Library
	workers  [2]*weft.Worker
	listener *weft.Listener
}

func newTestbed(b *testing.B) testbed {
	bed := testbed{B: b, library: useDouble(b, double.Model{})}
	var err error
	for i := range bed.workers {
		bed.workers[i], err = weft.NewWorker()
		require.NoError(b, err)
		b.Cleanup(func() { require.NoError(b, bed.workers[i].Close()) })
	}
	bed.listener, err = bed.workers[1].Listen("127.0.0.1:0")
	require.NoError(b, err)
	return bed
}

func (bed testbed) connect() (dialled, accepted *weft.Endpoint) {
	dialled, err := bed.workers[0].Dial(bed.Context(), bed.listener.Addr().String())
	require.NoError(bed, err)
	accepted, err = bed.listener.Accept(bed.Context())
	require.NoError(bed, err)
	require.Equal(bed, "rdma", dialled.Transport())
	return dialled, accepted
}

// regions returns one on each worker, of which the first is filled.
func (bed testbed) regions(size int) (source, sink []byte) {
	var regions [2]*weft.Region
	for i, worker := range bed.workers {
		var err error
		regions[i], err = worker.Alloc(size, weft.RemoteRead)
		require.NoError(bed, err)
	}
	copy(regions[0].Bytes(), bytes.Repeat([]byte("weft..."), size))
	return regions[0].Bytes(), regions[1].Bytes()
}

func passSmall(ctx context.Context, from, to *weft.Endpoint, message []byte) error {
	if err := from.Send(ctx, 1, message); err != nil {
		return err
	}
	_, err := to.Recv(ctx, weft.Exact(1), message)
	return err
}

func passLarge(ctx context.Context, from, to *weft.Endpoint, source, sink []byte) error {
	send := from.StartSend(ctx, 1, weft.Bytes(source))
	_, err := to.Recv(ctx, weft.Exact(1), sink)
	_, failure := send.Wait()
	return errors.Join(err, failure)
}

func allocations() uint64 {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return memory.Mallocs
}

// One goroutine sends and receives, so the time is work alone: both sides', and the double's too.
// One way, no answer carries the receiver's credit back, which then takes posts of its own.
func BenchmarkSmallMessage(b *testing.B) {
	const warmUp = 10_000
	for _, pattern := range []string{"ping-pong", "one-way"} {
		b.Run(pattern, func(b *testing.B) {
			bed := newTestbed(b)
			from, to := bed.connect()
			ctx, message, answered := b.Context(), make([]byte, 8), pattern == "ping-pong"
			pass := func() {
				if err := passSmall(ctx, from, to, message); err != nil {
					b.Fatal(err)
				}
				if answered {
					from, to = to, from
				}
			}
			for range warmUp {
				pass()
			}
			before, allocated := bed.library.Count(), allocations()
			for b.Loop() {
				pass()
			}
			allocated = allocations() - allocated
			after, messages := bed.library.Count(), float64(b.N)
			b.ReportMetric(b.Elapsed().Seconds()*1e6/messages, "µs/message")
			b.ReportMetric(float64(after.Posts-before.Posts)/messages, "posts/message")
			b.ReportMetric(float64(allocated)/messages, "allocs/message")
			b.ReportMetric(100*float64(after.Signalled-before.Signalled)/float64(after.Requests-before.Requests), "%signalled")
		})
	}
}

func BenchmarkLargeMessage(b *testing.B) {
	const size = 1 << 20
	bed := newTestbed(b)
	from, to := bed.connect()
	source, sink := bed.regions(size)
	for range 200 { // registers the regions, and each side's ring for small messages
		require.NoError(b, passLarge(b.Context(), from, to, source, sink))
	}
	clear(sink)

	first := bed.library.Count()
	last, copied := first, int64(0)
	for b.Loop() {
		require.NoError(b, passLarge(b.Context(), from, to, source, sink))
		now := bed.library.Count()
		copied += size - readInPlace(last, now)
		last = now
	}
	require.True(b, bytes.Equal(source, sink))
	b.ReportMetric(float64(copied)/float64(b.N), "copied-B/message")
	b.ReportMetric(float64(last.Registrations-first.Registrations)/float64(b.N), "registrations/message")
}

// readInPlace returns the bytes of one message that came in reads too large for any buffer of weft's own.
func readInPlace(before, after double.Counters) int64 {
	if read := after.ReadBytes - before.ReadBytes; read > (after.Reads-before.Reads)*packet.MaxRecord {
		return read
	}
	return 0
}

// Each peer has been busy both ways, with small messages and a large one. Queues count as pinned.
// The first peers also fill the pools that all share, so a peer's own cost is that of the next ones.
func BenchmarkIdlePeer(b *testing.B) {
	const (
		connections = 128
		burst       = 200
		rest        = 1500 * time.Millisecond // a lane keeps what it has borrowed for up to a second
	)
	bed := newTestbed(b)
	source, sink := bed.regions(1 << 20)
	pinnedWithMore := func() float64 {
		for range connections {
			dialled, accepted := bed.connect()
			for range burst {
				require.NoError(b, passSmall(b.Context(), dialled, accepted, make([]byte, 8)))
				require.NoError(b, passSmall(b.Context(), accepted, dialled, make([]byte, 8)))
			}
			require.NoError(b, passLarge(b.Context(), dialled, accepted, source, sink))
			require.NoError(b, passLarge(b.Context(), accepted, dialled, sink, source))
		}
		time.Sleep(rest)
		now := bed.library.Count()
		return float64(now.PinnedBytes+now.QueueBytes-int64(len(source)+len(sink))) / 2 // a worker's
	}
	first, last := pinnedWithMore(), 0.0
	for b.Loop() {
		last = pinnedWithMore()
	}
	own := (last - first) / float64(connections*b.N)
	b.ReportMetric(own/(1<<10), "KiB/peer")
	b.ReportMetric((first-own*connections)/(1<<20), "shared-MiB")
}
