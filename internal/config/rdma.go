package config

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
)

// RDMA holds the settings of package rdma.
type RDMA struct {
	GIDIndex, PKey             int // Automatic, unless given
	ServiceLevel, TrafficClass int
	MaxRegistrations           int
	MaxRegistered              int // in bytes
}

// Automatic leaves a choice to weft.
const Automatic = -1

var rdma = []definition{
	{RDMAGIDIndex, "auto", "The entry of a port's GID table to use. Auto prefers RoCE v2, and IPv4 to IPv6.",
		func(s *Settings, text string) (err error) {
			s.RDMA.GIDIndex, err = parseFieldOrAuto(text, 0, math.MaxUint8)
			return err
		}},
	{RDMAPKey, "auto", "The partition's key, such as 0x8001. Auto is a port's first with full membership.",
		func(s *Settings, text string) (err error) {
			s.RDMA.PKey, err = parseFieldOrAuto(text, 1, math.MaxUint16)
			return err
		}},
	{RDMAServiceLevel, "0", "The service level of RDMA traffic, from 0 to 15.",
		func(s *Settings, text string) (err error) {
			s.RDMA.ServiceLevel, err = parseField(text, 0, 15)
			return err
		}},
	{RDMATrafficClass, "0", "The traffic class of RDMA packets, from 0 to 255: four times the DSCP, plus the ECN bits.",
		func(s *Settings, text string) (err error) {
			s.RDMA.TrafficClass, err = parseField(text, 0, math.MaxUint8)
			return err
		}},
	{RDMAMaxRegistrations, "4096", "How many regions and messages a worker may have registered with RDMA devices at once.",
		func(s *Settings, text string) (err error) {
			s.RDMA.MaxRegistrations, err = parseCount(text, 1, 1<<24)
			return err
		}},
	{RDMAMaxRegistered, "auto", "How many bytes of them it may have pinned at once. Auto is 16G.",
		func(s *Settings, text string) (err error) {
			s.RDMA.MaxRegistered, err = parseMemoryOrAuto(text, min(16<<30, math.MaxInt))
			return err
		}},
}

// parseField reads a field of a packet's header, which the fabric's own tools print in either base.
func parseField(text string, least, most int) (int, error) {
	base := 10
	digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x")
	if isHex {
		base = 16
	}
	value, err := strconv.ParseUint(digits, base, 16)
	if err != nil || int(value) < least || int(value) > most {
		return 0, fmt.Errorf("give a whole number from %d to %d, or in hexadecimal to %#x", least, most, most)
	}
	return int(value), nil
}

func parseFieldOrAuto(text string, least, most int) (int, error) {
	if strings.EqualFold(text, "auto") {
		return Automatic, nil
	}
	value, err := parseField(text, least, most)
	if err != nil {
		return 0, fmt.Errorf("%w, or auto", err)
	}
	return value, nil
}

// rdmaDevices is where Linux lists them, whatever their link layer.
var rdmaDevices = os.DirFS("/sys/class/infiniband")

// rdmaNames returns those of this host's RDMA devices and ports, such as mlx5_0 and mlx5_0:1.
func rdmaNames() (names []string) {
	devices, _ := fs.ReadDir(rdmaDevices, ".") // absent without the kernel's support
	for _, device := range devices {
		names = append(names, device.Name())
		ports, _ := fs.ReadDir(rdmaDevices, path.Join(device.Name(), "ports"))
		for _, port := range ports {
			names = append(names, device.Name()+":"+port.Name())
		}
	}
	return names
}
