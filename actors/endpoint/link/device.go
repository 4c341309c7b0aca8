package link

import (
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/runtime"
)

// Over a fabric, devices move large messages and accesses by themselves, as jobs. Whatever a
// device cannot do, or fails to, goes in frames as on any other lane.

// Use has the fabric's devices polled, and told of regions. It comes before any link or region.
func (h *Hub) Use(fabric transport.Fabric) error {
	h.progress.Lock()
	defer h.progress.Unlock()
	for _, d := range fabric.Drivers() {
		source := &driver{Driver: d}
		source.slot = h.progress.Add(source, false)
		h.drivers = append(h.drivers, source.slot)
		if err := d.Attach(source.slot); err != nil {
			return err
		}
	}
	h.fabric = fabric
	return nil
}

// driver is a runtime.Source.
type driver struct {
	transport.Driver
	slot *runtime.Slot
}

func (d *driver) Poll(*runtime.Completion) int { return d.Driver.Poll() }

func (d *driver) Signalled() {
	if d.Lost() {
		d.slot.Remove()
	} else {
		d.Driver.Signalled()
	}
}

func (l *Link) collectJobs() (work int) {
	for ; work < framesPerPoll; work++ {
		job := l.device.Ended()
		if job == nil {
			break
		}
		job.Owner.JobEnded()
	}
	return work
}
