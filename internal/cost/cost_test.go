package cost

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/wire"
)

var (
	near = Lane{100 * time.Nanosecond, 400 * time.Nanosecond, 20e9, false}
	far  = Lane{20 * time.Microsecond, 5 * time.Microsecond, 1e9, false}
)

func slower(l Lane, factor float64) Lane {
	l.Bandwidth /= factor
	return l
}

func protocols(table Table) (names []string) {
	for _, r := range table {
		names = append(names, r.Protocol.String())
	}
	return names
}

func TestEagerLimitDecidesTheRows(t *testing.T) {
	for limit, want := range map[int][]string{
		0:                  {"inline", "rendezvous"},
		wire.MaxInline:     {"inline", "rendezvous"},
		wire.MaxInline + 1: {"inline", "push", "rendezvous"},
		2 << 20:            {"inline", "push", "rendezvous"},
	} {
		table := Build([]Lane{near}, Balanced, limit)
		require.Equal(t, want, protocols(table))
		require.Equal(t, limit, table.Limit(Push))
		require.Less(t, table.For(limit).Protocol, Rendezvous)
		require.Equal(t, Rendezvous, table.For(limit+1).Protocol)
		require.Equal(t, Rendezvous, table.For(math.MaxInt).Protocol)
	}
}

func TestDearerRoundTripsAndAWishForLatencyPushMore(t *testing.T) {
	pushed := func(l Lane, goal Goal) int { return Build([]Lane{l}, goal, Auto).Limit(Push) }
	require.IsIncreasing(t, []int{pushed(near, Bandwidth), pushed(near, Balanced), pushed(near, Latency)})
	require.Equal(t, maxPush, pushed(far, Balanced))
	require.Equal(t, 11<<10, pushed(Lane{Bandwidth: 1e9}, Bandwidth), "with free trips, only the work of a rendezvous is saved")
}

func TestTimeIsATripOrThreeAndTheBytes(t *testing.T) {
	table := Build([]Lane{far}, Balanced, Auto)
	require.InEpsilon(t, 26*time.Microsecond, table.For(1e3).Time(1e3), 0.001)
	require.InEpsilon(t, 1076500*time.Nanosecond, table.For(1e6).Time(1e6), 0.001)
	require.Positive(t, Build([]Lane{{Bandwidth: 0.1}}, Balanced, Auto).For(math.MaxInt).Time(math.MaxInt))
}

func bound(l Lane) Lane {
	l.Bound = true
	return l
}

func TestLargeMessagesAreStripedOverLanesThatAreFastEnough(t *testing.T) {
	const size = 1e9
	for name, c := range map[string]struct {
		lanes     []Lane
		protocol  Protocol
		bandwidth float64
	}{
		"equal":             {[]Lane{far, far}, Striped, 2e9},
		"just fast enough":  {[]Lane{far, slower(far, SlowFactor)}, Striped, 1.25e9},
		"second too slow":   {[]Lane{far, slower(far, 5)}, Rendezvous, 1e9},
		"first too slow":    {[]Lane{slower(far, 5), far}, Striped, 1e9},
		"one of three slow": {[]Lane{far, far, slower(far, 5)}, Striped, 2e9},
		"first bound":       {[]Lane{bound(far), far}, Rendezvous, 1e9},
		"slow second bound": {[]Lane{far, bound(slower(far, 5))}, Striped, 0.2e9},
	} {
		table := Build(c.lanes, Balanced, Auto)
		require.Equal(t, c.protocol, table.For(size).Protocol, name)
		require.InEpsilon(t, size/c.bandwidth, table.For(size).Time(size).Seconds(), 0.001, name)
		require.NotEqual(t, Striped, table.For(minStriped).Protocol, name)
	}
}
