//go:build linux && (amd64 || arm64) && !weft_portable

package cudalike

import (
	"errors"
	"unsafe"

	"github.com/weft/weft/internal/device"
)

// NewStream implements [device.Driver].
func (d *Driver) NewStream() (device.Stream, error) {
	var s device.Stream
	if err := d.api.StreamCreate.Try(uintptr(unsafe.Pointer(&s)), streamNonBlocking); err != nil {
		return 0, err
	}
	d.streams = append(d.streams, s)
	return s, nil
}

// Mark implements [device.Driver]. Stream 0 is the legacy default stream.
func (d *Driver) Mark(s device.Stream) (device.Event, error) {
	if s == streamPerThread {
		// Here it would name this thread's stream, and the program's work would not be awaited.
		return 0, errors.New("the per-thread default stream cannot be awaited from another thread")
	}
	if err := d.Reserve(); err != nil {
		return 0, err
	}
	last := len(d.idle) - 1
	e := d.idle[last]
	if err := d.Frame.Try(d.api.EventRecord, uintptr(e), uintptr(s)); err != nil {
		return 0, err
	}
	d.idle = d.idle[:last]
	return e, nil
}

// Reserve implements [device.Driver].
func (d *Driver) Reserve() error {
	if len(d.idle) > 0 {
		return nil
	}
	var e device.Event
	if err := d.api.EventCreate.Try(uintptr(unsafe.Pointer(&e)), eventDisableTiming); err != nil {
		return err
	}
	d.events, d.idle = append(d.events, e), append(d.idle, e)
	return nil
}

// Reached implements [device.Driver].
func (d *Driver) Reached(e device.Event) (bool, error) {
	status := d.Frame.Call(d.api.EventQuery, uintptr(e))
	if status == notReady {
		return false, nil
	}
	d.idle = append(d.idle, e)
	return status == 0, d.api.EventQuery.Check(status)
}

// Close destroys the streams and events.
func (d *Driver) Close() {
	for _, e := range d.events {
		d.api.EventDestroy.Call(uintptr(e))
	}
	for _, s := range d.streams {
		d.api.StreamDestroy.Call(uintptr(s))
	}
	d.events, d.idle, d.streams = nil, nil, nil
}
