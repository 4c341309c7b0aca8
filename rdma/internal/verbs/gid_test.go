//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGIDChoice(t *testing.T) {
	prefix := netip.MustParsePrefix
	v4, v6, local, none := prefix("192.0.2.1/24"), prefix("2001:db8::1/64"), prefix("fe80::1/64"), netip.Prefix{}
	eth0 := netDevice{name: "eth0", addresses: []netip.Prefix{local, v4, v6}}
	entry := func(index int, p netip.Prefix, v2 bool) gid {
		return gid{index, netip.AddrFrom16(p.Addr().As16()), v2, eth0}
	}
	full := []gid{entry(0, local, false), entry(1, local, true), entry(2, v6, false), entry(3, v6, true), entry(4, v4, false), entry(7, v4, true)}
	elsewhere := gid{index: 8, value: netip.MustParseAddr("::ffff:192.0.2.9"), v2: true}
	notOurs := entry(9, prefix("192.0.2.9/24"), true)
	for name, c := range map[string]struct {
		link    Link
		table   []gid
		wish    int
		want    gid
		address netip.Prefix
		err     string
	}{
		"IPv4 on v2 first":        {RoCE, full, -1, full[5], v4, ""},
		"then IPv6":               {RoCE, full[:5], -1, full[3], v6, ""},
		"then link-local":         {RoCE, full[:3], -1, full[1], local, ""},
		"then v1":                 {RoCE, full[:1], -1, full[0], local, ""},
		"the first of equals":     {RoCE, []gid{full[5], entry(8, v4, true)}, -1, full[5], v4, ""},
		"ours before foreign":     {RoCE, []gid{elsewhere, notOurs, full[0]}, -1, full[0], local, ""},
		"foreign if nothing else": {RoCE, []gid{elsewhere}, -1, elsewhere, none, ""},
		"a wish for zero":         {RoCE, full, 0, full[0], local, ""},
		"a wish past a gap":       {RoCE, full, 7, full[5], v4, ""},
		"InfiniBand's first":      {InfiniBand, full, -1, full[0], none, ""},
		"InfiniBand's wish":       {InfiniBand, full, 2, full[2], none, ""},
		"iWARP ignores a wish":    {IWARP, full[:1], 5, full[0], v4, ""},

		"a wish for a gap": {
			link: RoCE, table: full[4:], wish: 5,
			err: "there is no GID at index 5; set WEFT_RDMA_GID_INDEX to auto or one of 4 (192.0.2.1, RoCE v1), 7 (192.0.2.1, RoCE v2)",
		},
		"a vain wish on InfiniBand": {link: InfiniBand, table: full[:1], wish: 1, err: "one of 0 (fe80::1)"},
		"no entry":                  {link: RoCE, wish: -1, err: "the port has no GID"},
		"iWARP without an address": {
			link: IWARP, table: []gid{{netDevice: netDevice{name: "eth1", addresses: []netip.Prefix{local}}}}, err: "give eth1 one",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := Port{Link: c.link}
			err := got.chooseAddress(c.table, c.wish)
			if c.err != "" {
				require.ErrorContains(t, err, c.err)
				return
			}
			require.NoError(t, err)
			require.Equal(t, Port{
				Link: c.link, GID: c.want.value, GIDIndex: c.want.index, RoCEv1: c.link == RoCE && !c.want.v2,
				NetDevice: c.want.netDevice.name, Address: c.address,
			}, got)
		})
	}
}

func TestNetDeviceBehindAGID(t *testing.T) {
	devices := []netDevice{
		{index: 1, name: "lo"},
		{index: 2, name: "eth0", hardware: net.HardwareAddr{2, 0, 0, 0, 0, 9}},
		{index: 3, name: "ib0", hardware: net.HardwareAddr{12: 7, 19: 8}},
	}
	mac, guid := cGIDEntry{gid: [16]byte{2, 5: 9}}, cGIDEntry{gid: [16]byte{0xfe, 0x80, 8: 7, 15: 8}}
	require.Equal(t, "eth0", netDeviceOf(cGIDEntry{netDevice: 2}, RoCE, devices).name)
	require.Equal(t, "eth0", netDeviceOf(mac, IWARP, devices).name)
	require.Equal(t, "ib0", netDeviceOf(guid, InfiniBand, devices).name)
	require.Zero(t, netDeviceOf(cGIDEntry{netDevice: 4}, RoCE, devices))
	require.Zero(t, netDeviceOf(mac, RoCE, devices))
}
