//go:build linux && (amd64 || arm64) && !weft_portable && !softrdma

package rdma_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/wefttest"
	"github.com/weft/weft/rdma/internal/double"
)

// What adapters have and the kernel's software devices lack, or what only the double can count.

func TestInfiniBandCarriesTrafficAtItsServiceLevel(t *testing.T) {
	library := guarded(t, double.Model{InfiniBand: true})
	t.Setenv("WEFT_RDMA_SERVICE_LEVEL", "5")
	a, b := twoRails(t)
	trafficOutlives(t, a, b, func() {})
	require.EqualValues(t, 5, library.Count().ServiceLevel)
	require.InEpsilon(t, 100e9/8, a.Lanes()[0].Bandwidth, 0.05)
}

func TestRoCECarriesTheTrafficClass(t *testing.T) {
	library := guarded(t, double.Model{})
	t.Setenv("WEFT_RDMA_TRAFFIC_CLASS", "106")
	oneRail(t)
	require.EqualValues(t, 106, library.Count().TrafficClass)
}

func TestAtomicsAreTheDevicesOnlyWhereCoherentWithTheOwners(t *testing.T) {
	const adds = 500
	for name, global := range map[string]bool{"coherent": true, "not coherent": false} {
		t.Run(name, func(t *testing.T) {
			library := guarded(t, double.Model{GlobalAtomics: global})
			a, b := oneRail(t)
			region := wefttest.Allocated.New(t, b.Worker, 8)
			var owner sync.WaitGroup
			owner.Go(func() {
				for range adds {
					wefttest.Word64(region, 0).Add(1)
				}
			})
			for range adds {
				_, err := a.FetchAdd64(t.Context(), region.Key(), 0, 1)
				require.NoError(t, err)
			}
			owner.Wait()
			found, err := a.CompareAndSwap64(t.Context(), region.Key(), 0, 2*adds, 7)
			require.NoError(t, err)
			require.EqualValues(t, 2*adds, found)
			require.EqualValues(t, 7, wefttest.Word64(region, 0).Load())
			require.Equal(t, global, library.Count().Atomics > 0)
			require.Equal(t, global, b.Stats().Received.Atomic.Messages == 0)
		})
	}
}

func TestARegionThatCannotBePinnedIsPagedOnDemand(t *testing.T) {
	library := guarded(t, double.Model{OnDemand: true})
	a, b := oneRail(t)
	library.LimitPinning(library.Count().PinnedBytes + large/2)
	key := wefttest.Allocated.New(t, b.Worker, large).Key()
	a.Holds(t, key, make([]byte, large))
	require.EqualValues(t, 1, library.Count().OnDemandRegistrations)
	require.Zero(t, b.Stats().Received.Get)
}

func TestTrafficOutlivesADeviceThatIsRemoved(t *testing.T) {
	library := guarded(t, double.Model{})
	t.Setenv("WEFT_PEER_TIMEOUT", "8s")
	a, b := twoRails(t)
	trafficOutlives(t, a, b, func() { library.Remove(1) })
	require.Equal(t, "rxe3:1", a.Lanes()[0].Device)
	require.Contains(t, reasons(a), "an RDMA rail: on rxe1:1")
}

func TestABusyPeerWritesIntoARingAndWakesAReceiverThatHasLeftIt(t *testing.T) {
	library := guarded(t, double.Model{})
	a, b := oneRail(t)
	for range 3 {
		written := library.Count().Writes
		wefttest.Until(func() bool {
			for range 100 {
				pass(t, a, b, 8)
			}
			return library.Count().Writes > written
		})
		asleep := wefttest.Go(func() error { _, err := b.Recv(t.Context(), weft.Any(), nil); return err })
		wefttest.Waits(t, asleep)
		a.Say(t, 1, 0)
		require.NoError(t, <-asleep)
	}
}

// useDouble checks that no send has found the queue empty.
func TestManyPeersThatFloodAtOnceShareAReceiveQueueWithoutOverrun(t *testing.T) {
	const peers, messages, size = 40, 100, 3000
	guarded(t, double.Model{})
	server, client := wefttest.Listen(t), wefttest.NewWorker(t)
	var senders sync.WaitGroup
	for peer := range weft.Tag(peers) {
		e, err := client.Dial(t.Context(), server.Address())
		require.NoError(t, err)
		senders.Go(func() {
			for range messages {
				assert.NoError(t, e.Send(t.Context(), peer, wefttest.Payload(peer, size)))
			}
		})
	}
	for i := range weft.Tag(peers * messages) {
		wefttest.Expect(t, server.Worker, weft.Exact(i%peers), i%peers, size)
	}
	senders.Wait()
}

func TestATransferIsSplitAtTheLargestWorkRequest(t *testing.T) {
	library := guarded(t, double.Model{})
	requests := moveInSmallRequests(t, oneRail)
	require.EqualValues(t, requests, library.Count().Reads+library.Count().Writes)
}
