//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/rdma/internal/packet"
	"github.com/weft/weft/rdma/internal/verbs"
)

var errDeviceLost = errors.New("the device has failed, or been removed")

// port is a selected port of a device.
type port struct {
	device *device
	verbs.Port
	down error // why it cannot be used now
}

// livePort is a port as it was when it was found to be up.
type livePort struct {
	verbs.Port
	of *port
}

func (f *fabric) bound(p verbs.Port) bool { return p.NetDevice != "" && p.NetDevice == f.Settings.Rail }

func (f *fabric) comparePorts(a, b *port) int {
	switch {
	case f.bound(a.Port) == f.bound(b.Port):
		return cmp.Or(cmp.Compare(a.device.Distance, b.device.Distance), cmp.Compare(b.Rate, a.Rate))
	case f.bound(a.Port):
		return -1
	default:
		return 1
	}
}

// livePorts returns the ports that are up, the best first, or why there is none.
func (f *fabric) livePorts() (live []livePort, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	reasons := []error{}
	for _, p := range f.ports {
		if p.down != nil {
			reasons = append(reasons, p.down)
		} else if len(live) < packet.MaxPorts {
			live = append(live, livePort{p.Port, p})
		}
	}
	if len(live) == 0 {
		return nil, cmp.Or(inOneLine(reasons), errNoDevice)
	}
	return live, nil
}

// watch passes the device's events on, until the fabric is closed.
func (d *device) watch() {
	for {
		event, err := d.NextEvent()
		switch {
		case errors.Is(err, os.ErrClosed):
			return
		case err != nil || event.Kind == verbs.DeviceLost:
			d.lost.Store(true)
			d.report(0)
			return
		case event.Kind == verbs.QPFailed:
			d.pairFailed(event.QP)
		default:
			d.report(event.Port)
		}
	}
}

// report tells the fabric's actor how a port is now, or for 0 how all are.
func (d *device) report(number int) {
	f := d.fabric
	for _, p := range f.ports {
		if p.device != d || number != 0 && p.Number != number {
			continue
		}
		now, down := p.Port, fmt.Errorf("%s: %w", p.Name, errDeviceLost)
		if !d.lost.Load() {
			now, down = d.Port(p.Number, wishOf(f.Settings))
		}
		if down == nil {
			f.mu.Lock()
			p.Port = now
			f.mu.Unlock()
		}
		f.Report(transport.LinkEvent{Port: now.Name, Cause: down})
	}
}

// Apply implements transport.Fabric.
func (f *fabric) Apply(event transport.LinkEvent) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.ports {
		if p.Name != event.Port {
			continue
		}
		p.down = event.Cause
		for _, q := range p.device.pairs {
			if q.port == p && p.down != nil {
				q.fail(p.down)
			}
		}
	}
}
