//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"errors"
	"os"
	"unsafe"
)

// Event is something that happened to a device, apart from completions.
type Event struct {
	Kind EventKind
	Port int    // for the kinds about a port
	QP   uint32 // for QPFailed
}

// EventKind says what an [Event] reports.
type EventKind uint8

// The kinds of event.
const (
	PortDown    EventKind = iota + 1
	PortUp                // query the port anew
	PortChanged           // its GIDs, LID or P_Keys
	DeviceLost            // or one of its CQs or SRQs
	QPFailed              // for a cause that no completion need report
)

var eventKinds = map[uint32]EventKind{
	eventPortError:   PortDown,
	eventPortActive:  PortUp,
	eventGIDChange:   PortChanged,
	eventLIDChange:   PortChanged,
	eventPKeyChange:  PortChanged,
	eventDeviceFatal: DeviceLost,
	eventCQError:     DeviceLost,
	eventSRQError:    DeviceLost,
	eventQPFatal:     QPFailed,
	eventQPRequest:   QPFailed,
	eventQPAccess:    QPFailed,
}

// NextEvent waits for an event. Any error is final. If the events themselves
// fail, as when the device is removed, DeviceLost comes before the error.
func (d *Device) NextEvent() (Event, error) {
	var event Event
	for event.Kind == 0 {
		err := d.events.read(func() (err error) {
			event, err = d.takeEvent()
			return err
		})
		if err == nil {
			continue
		}
		if errors.Is(err, os.ErrClosed) || d.lost.Swap(true) {
			return Event{}, err
		}
		event.Kind = DeviceLost
	}
	return event, nil
}

// takeEvent gives an event of no kind for those that weft ignores.
func (d *Device) takeEvent() (Event, error) {
	var raw cAsyncEvent
	if err := ibvGetAsyncEvent.try(d.context, uintptr(unsafe.Pointer(&raw))); err != nil {
		return Event{}, err
	}
	event := Event{Kind: eventKinds[raw.kind]}
	switch event.Kind {
	case PortDown, PortUp, PortChanged:
		event.Port = int(int32(raw.element))
	case QPFailed:
		event.QP = at[cQP](raw.element).number // it cannot be destroyed before the acknowledgement
	}
	ibvAckAsyncEvent.call(uintptr(unsafe.Pointer(&raw)))
	return event, nil
}

// StopEvents makes NextEvent return [os.ErrClosed], now and from now on.
func (d *Device) StopEvents() { d.events.close() }
