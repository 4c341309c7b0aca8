package tcp

import (
	"net"
	"slices"

	"github.com/weft/weft/internal/config"
)

// Device is a network device of this host.
type Device struct {
	Name      string   `json:"name"`
	Addresses []net.IP `json:"addresses"`
	Unusable  string   `json:"unusable,omitempty"` // why, if it is

	loopback bool
}

// Devices lists this host's network devices, judged by selection.
func Devices(selection config.Selection) ([]Device, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	var devices []Device
	for _, iface := range interfaces {
		device := Device{Name: iface.Name, loopback: iface.Flags&net.FlagLoopback != 0}
		addresses, _ := iface.Addrs() // a device that has just vanished has none
		for _, address := range addresses {
			if prefix, ok := address.(*net.IPNet); ok {
				device.Addresses = append(device.Addresses, prefix.IP)
			}
		}
		switch {
		case !selection.Has(iface.Name):
			device.Unusable = "left out by " + string(config.NetDevices)
		case iface.Flags&net.FlagUp == 0:
			device.Unusable = "it is down"
		case len(device.Addresses) == 0:
			device.Unusable = "it has no address"
		}
		devices = append(devices, device)
	}
	return devices, nil
}

func (d Device) has(ip net.IP) bool {
	return d.loopback && ip.IsLoopback() || slices.ContainsFunc(d.Addresses, ip.Equal)
}
