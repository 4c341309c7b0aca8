package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// port is a port of an RDMA device.
type port struct{ device, number string }

func (p port) String() string { return p.device + ":" + p.number }

// attribute returns a file of this host's device, or nothing.
func (p port) attribute(path ...string) string {
	text, _ := os.ReadFile(filepath.Join("/sys/class/infiniband", p.device, filepath.Join(path...)))
	return strings.TrimSpace(string(text))
}

func (p port) isIWARP() bool { return strings.HasSuffix(p.attribute("node_type"), "RNIC") }

// address returns the first address of an iWARP port on this host.
func (p port) address() (string, error) {
	device, err := net.InterfaceByName(p.attribute("ports", p.number, "gid_attrs", "ndevs", "0"))
	if err == nil {
		addresses, _ := device.Addrs()
		for _, address := range addresses {
			if subnet, ok := address.(*net.IPNet); ok && subnet.IP.IsGlobalUnicast() {
				return subnet.IP.String(), nil
			}
		}
	}
	return "", fmt.Errorf("%s has no network device with an address", p)
}

var routeSyntax = regexp.MustCompile(`^\s*([\w.-]+)(?::(\d+))?\s*,\s*(?:([^\s,/@]+)/)?([\w.-]+)(?::(\d+))?\s*$`)

// parseRoute reads DEVICE[:PORT],[HOST/]DEVICE[:PORT].
func parseRoute(text string) (r route, err error) {
	parts := routeSyntax.FindStringSubmatch(text)
	if parts == nil {
		return r, errors.New("give the client's device and the server's, such as mlx5_0,mlx5_1 or mlx5_0:1,node2/mlx5_0:1")
	}
	r = route{
		serverHost: parts[3], address: cmp.Or(parts[3], loopback),
		client: port{parts[1], cmp.Or(parts[2], "1")}, server: port{parts[4], cmp.Or(parts[5], "1")},
	}
	if r.serverHost == "" && r.server.isIWARP() {
		r.address, err = r.server.address() // perftest finds an iWARP device by the address that it dials
	}
	return r, err
}
