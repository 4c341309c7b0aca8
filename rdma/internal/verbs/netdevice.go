//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"bytes"
	"net"
	"net/netip"
)

// A netDevice is a network interface of this namespace.
type netDevice struct {
	index     int
	name      string
	hardware  net.HardwareAddr
	addresses []netip.Prefix
}

func netDevices() ([]netDevice, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	devices := make([]netDevice, len(interfaces))
	for i, found := range interfaces {
		devices[i] = netDevice{index: found.Index, name: found.Name, hardware: found.HardwareAddr}
	}
	return devices, nil
}

// readAddresses goes through those of the whole host, which may have hundreds of devices.
func (d *netDevice) readAddresses() error {
	addresses, err := (&net.Interface{Index: d.index}).Addrs()
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			d.addresses = append(d.addresses, prefix)
		}
	}
	return err
}

// netDeviceOf finds the interface behind a GID. Where the kernel names none, the
// hardware address tells: it begins an iWARP GID, and on IPoIB it ends in the port's GUID.
func netDeviceOf(entry cGIDEntry, link Link, devices []netDevice) netDevice {
	for _, d := range devices {
		var match bool
		switch {
		case entry.netDevice != 0:
			match = d.index == int(entry.netDevice)
		case link == IWARP:
			match = bytes.Equal(d.hardware, entry.gid[:6])
		case link == InfiniBand:
			match = bytes.HasSuffix(d.hardware, entry.gid[8:])
		}
		if match {
			return d
		}
	}
	return netDevice{}
}

// first is the first address that suits, or zero.
func (d netDevice) first(suits func(netip.Addr) bool) netip.Prefix {
	for _, prefix := range d.addresses {
		if suits(prefix.Addr()) {
			return prefix
		}
	}
	return netip.Prefix{}
}
