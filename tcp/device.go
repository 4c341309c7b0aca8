package tcp

import (
	"errors"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/weft/weft/internal/config"
	"github.com/weft/weft/internal/rlimit"
)

const listingAge = 100 * time.Millisecond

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
		return nil, rlimit.Explain(err)
	}
	var devices []Device
	for _, iface := range interfaces {
		device := Device{Name: iface.Name, loopback: iface.Flags&net.FlagLoopback != 0}
		addresses, err := iface.Addrs()
		if errors.Is(err, syscall.EMFILE) { // otherwise the device has just vanished, and has none
			return nil, rlimit.Explain(err)
		}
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

// Devices is the function of that name. A crowd of handshakes shares one listing.
func (t *Transport) Devices() (_ []Device, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.devices == nil || time.Since(t.listed) > listingAge {
		t.devices, err = Devices(t.selection)
		t.listed = time.Now()
	}
	return t.devices, err
}

// holder returns the device that has ip, or the zero Device.
func holder(devices []Device, ip net.IP) Device {
	for _, d := range devices {
		if d.loopback && ip.IsLoopback() || slices.ContainsFunc(d.Addresses, ip.Equal) {
			return d
		}
	}
	return Device{}
}

func ipOf(address net.Addr) net.IP {
	if tcp, ok := address.(*net.TCPAddr); ok {
		return tcp.IP
	}
	return nil
}

// linkSpeed returns what Linux says that a device carries, in bytes a second.
func linkSpeed(device string) float64 {
	text, _ := os.ReadFile("/sys/class/net/" + device + "/speed")
	if megabits, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && megabits > 0 {
		return float64(megabits) * 1e6 / 8
	}
	return unknownLinkSpeed
}
