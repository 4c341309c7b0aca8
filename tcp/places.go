package tcp

import (
	"net"
	"net/netip"

	"github.com/weft/weft/wire"
)

// Places returns where other hosts may reach a listener on port: each address of the usable
// devices, but for those that mean nothing elsewhere.
func (t *Transport) Places(port int) (places []wire.Place) {
	devices, _ := t.Devices() // a host that cannot list them has none to advertise
	for _, device := range devices {
		for _, ip := range device.Addresses {
			address, _ := netip.AddrFromSlice(ip)
			if device.Unusable == "" && ip.IsGlobalUnicast() && len(places) < wire.MaxPlaces-1 {
				places = append(places, wire.Place{Device: device.Name, Address: netip.AddrPortFrom(address.Unmap(), uint16(port))})
			}
		}
	}
	return places
}

// Route returns the usable device by which this host would reach place, without sending anything.
// It returns false if there is none, or if the address is this host's own, as a bridge's often is.
func (t *Transport) Route(place netip.AddrPort) (device string, ok bool) {
	devices, err := t.Devices()
	if err != nil || !place.Addr().IsGlobalUnicast() || holder(devices, place.Addr().AsSlice()).Name != "" {
		return "", false
	}
	probe, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(place))
	if err != nil {
		return "", false
	}
	defer func() { _ = probe.Close() }()
	local, _ := probe.LocalAddr().(*net.UDPAddr)
	found := holder(devices, local.IP)
	return found.Name, found.Name != "" && found.Unusable == ""
}
