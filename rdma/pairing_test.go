//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/cost"
	"github.com/weft/weft/rdma/internal/packet"
	"github.com/weft/weft/rdma/internal/verbs"
)

const usualRate = 1000 * cost.SlowFactor

func infiniBandPort(gid string, key uint16) packet.Port {
	return packet.Port{Link: uint8(verbs.InfiniBand), PKey: key, Rate: usualRate, GID: netip.MustParseAddr(gid).As16()}
}

func ethernetPort(link verbs.Link, address string) packet.Port {
	prefix := netip.MustParsePrefix(address)
	ip := prefix.Addr().As16()
	return packet.Port{Link: uint8(link), Rate: usualRate, GID: ip, Address: ip, Bits: uint8(prefix.Bits())}
}

func rocePort(address string) packet.Port  { return ethernetPort(verbs.RoCE, address) }
func iwarpPort(address string) packet.Port { return ethernetPort(verbs.IWARP, address) }

func TestWhichPortsCanTalk(t *testing.T) {
	ib, roce, iwarp := infiniBandPort, rocePort, iwarpPort
	v4 := roce("192.0.2.1/24")
	v1, bare := v4, v4
	v1.RoCEv1, bare.Address, bare.Bits = true, [16]byte{}, 0
	for name, c := range map[string]struct {
		a, b                   packet.Port
		compatible, neighbours bool
	}{
		"InfiniBand and RoCE":   {ib("fe80::1", 0xffff), roce("fe80::2/64"), false, false},
		"RoCE and iWARP":        {v4, iwarp("192.0.2.2/24"), false, false},
		"no port":               {v4, packet.Port{}, false, false},
		"full members":          {ib("fe80::1", 0xffff), ib("fe80::2", 0xffff), true, true},
		"full and limited":      {ib("fe80::1", 0x8002), ib("fe80::2", 0x0002), true, true},
		"limited members":       {ib("fe80::1", 0x0002), ib("fe80::2", 0x0002), false, false},
		"two partitions":        {ib("fe80::1", 0x8002), ib("fe80::2", 0x8003), false, false},
		"InfiniBand, routed":    {ib("fec0::1", 0xffff), ib("fec0:0:0:1::2", 0xffff), true, false},
		"RoCE in a subnet":      {v4, roce("192.0.2.2/24"), true, true},
		"RoCE, routed":          {v4, roce("198.51.100.2/24"), true, false},
		"RoCE on IPv6":          {roce("2001:db8::1/64"), roce("2001:db8::2/64"), true, true},
		"RoCE, IPv4 and IPv6":   {v4, roce("2001:db8::2/64"), false, false},
		"RoCE v1":               {v1, v1, true, true},
		"RoCE v1 and v2":        {v1, v4, false, false},
		"RoCE, unknown subnets": {bare, bare, true, false},
		"iWARP in a subnet":     {iwarp("192.0.2.1/24"), iwarp("192.0.2.2/24"), true, true},
		"iWARP, routed":         {iwarp("192.0.2.1/24"), iwarp("198.51.100.2/24"), true, false},
		"iWARP, IPv4 and IPv6":  {iwarp("192.0.2.1/24"), iwarp("2001:db8::2/64"), false, false},
	} {
		for _, p := range [][2]packet.Port{{c.a, c.b}, {c.b, c.a}} {
			require.Equal(t, c.compatible, compatible(p[0], p[1]), name)
			require.Equal(t, c.neighbours, neighbours(p[0], p[1]), name)
		}
	}
}

func TestPortsArePaired(t *testing.T) {
	type ports = []packet.Port
	a, b, c := rocePort("192.0.2.1/24"), rocePort("198.51.100.1/24"), rocePort("203.0.113.1/24")
	ib := infiniBandPort("fe80::1", 0xffff)
	at := func(p packet.Port, rate uint64) packet.Port {
		p.Rate = rate
		return p
	}
	for name, c := range map[string]struct {
		ours, theirs ports
		most         int
		want         []route
	}{
		"in the order of ours":      {ports{a, ib, b}, ports{b, a, ib}, 4, []route{{0, 1}, {1, 2}, {2, 0}}},
		"none of theirs twice":      {ports{a, a}, ports{a}, 4, []route{{0, 0}}},
		"none of ours twice":        {ports{a}, ports{a, a}, 4, []route{{0, 0}}},
		"only neighbours, if any":   {ports{a, b}, ports{c, b}, 4, []route{{1, 1}}},
		"else through a router":     {ports{a, b}, ports{ib, c, c}, 4, []route{{0, 1}, {1, 2}}},
		"nothing in common":         {ports{a}, ports{ib, {}}, 4, nil},
		"just fast enough":          {ports{a, at(b, 1000)}, ports{a, b}, 4, []route{{0, 0}, {1, 1}}},
		"ours too slow":             {ports{a, at(b, 999)}, ports{a, b}, 4, []route{{0, 0}}},
		"theirs too slow":           {ports{a, b}, ports{a, at(b, 999)}, 4, []route{{0, 0}}},
		"no rate is known":          {ports{at(a, 0)}, ports{a}, 4, []route{{0, 0}}},
		"up to the limit":           {ports{a, b, c}, ports{a, b, c}, 2, []route{{0, 0}, {1, 1}}},
		"the slow use up no places": {ports{at(a, 1), b}, ports{a, b}, 1, []route{{1, 1}}},
	} {
		require.Equal(t, c.want, pairPorts(c.ours, c.theirs, c.most), name)
	}
}
