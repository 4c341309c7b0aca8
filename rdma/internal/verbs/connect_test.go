//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestMTUIsRoundedDown(t *testing.T) {
	for bytes, want := range map[int]int{0: 256, 511: 256, 512: 512, 1500: 1024, 4096: 4096, 9000: 4096} {
		require.Equal(t, want, mtuBytes(mtuCode(bytes)), "%d bytes", bytes)
	}
}

func TestTimeoutIsRoundedUpAndNeverEndless(t *testing.T) {
	for timeout, want := range map[time.Duration]uint8{0: 1, 4096 << 14: 14, 4096<<14 + 1: 15, time.Second: 18, 24 * time.Hour: 31} {
		require.Equal(t, want, timeoutExponent(timeout), "%s", timeout)
	}
}

func TestRouteIsGlobalUnlessALIDWillDo(t *testing.T) {
	near, far := netip.MustParseAddr("fe80::1"), netip.MustParseAddr("fec0::1")
	remote := Port{LID: 5, GID: netip.MustParseAddr("fe80::2")}
	route := func(local Port) cAHAttr {
		local.Number, local.GIDIndex = 2, 3
		return Path{Local: local, Remote: remote, ServiceLevel: 4, TrafficClass: 106}.route()
	}
	want := cAHAttr{lid: 5, serviceLevel: 4, port: 2}
	require.Equal(t, want, route(Port{Link: InfiniBand, GID: near}))
	want.global, want.gid, want.gidIndex, want.hopLimit, want.trafficClass = 1, remote.GID.As16(), 3, hopLimit, 106
	require.Equal(t, want, route(Port{Link: InfiniBand, GID: far}))
	require.Equal(t, want, route(Port{Link: InfiniBand, GID: near, needsGRH: true}))
	require.Equal(t, want, route(Port{Link: RoCE, GID: near}))
}
