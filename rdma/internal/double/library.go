//go:build linux && (amd64 || arm64) && !weft_portable

package double

import "github.com/ebitengine/purego"

// Devices is how many there are.
const Devices = 4

// Library controls the loaded double. Devices are given by their number.
type Library struct {
	// Reset brings every device back as model describes it, and zeroes the counters of events.
	// No device may be open.
	Reset func(model *Model)
	// LimitPinning changes [Model.PinLimit].
	LimitPinning func(bytes int64)
	// SetPort raises a port's event. While it is down, requests from and to it exceed their retries.
	SetPort func(device int32, up bool)
	// Remove raises a device's fatal event. It leaves the list, and completes nothing more.
	Remove func(device int32)

	// Place gives a device its folder in sysfs, until the next Reset.
	Place func(device int32, folder string)

	count func(*Counters)
}

// Model is what kind the devices are. The zero value is RoCE v2, with atomics that are not
// coherent with the CPU's. Its layout is that of struct model in lib/double.h.
type Model struct {
	PinLimit      int64 // registrations fail beyond so many pinned bytes; 0 for no limit
	PinMicros     int64 // how long pinning a MiB takes
	InfiniBand    bool
	GlobalAtomics bool
	OnDemand      bool
	NoSRQ         bool
}

// Counters are those of all devices together. The layout is that of struct counters in lib/double.h.
type Counters struct {
	// Calls that posted to a send queue, the work requests in them, and those that were signalled.
	Posts, Requests, Signalled int64
	// Requests that succeeded. A write is a put, or a record for a ring.
	Sends, Writes, Reads, Atomics      int64
	SentBytes, WrittenBytes, ReadBytes int64
	// The first includes the second.
	Registrations, OnDemandRegistrations int64

	Overruns     int64 // sends that found no receive posted, and had to wait
	LostReceives int64 // receives whose completions were destroyed with their queue pair
	Overtakers   int64 // writes and atomics, without a fence, that could have passed a read
	Failures     int64 // requests that broke their queue pair

	// What is held now: things not yet destroyed, registered pages, and the memory of queues.
	// The last is an estimate, of entries as mlx5 lays them out and queues in powers of two.
	Objects, PinnedBytes, QueueBytes int64

	// Of the queue pair that was connected last.
	ServiceLevel, TrafficClass int64
}

// Count reads the counters.
func (l *Library) Count() Counters {
	var now Counters
	l.count(&now)
	return now
}

func bind(handle uintptr) *Library {
	var l Library
	purego.RegisterLibFunc(&l.Reset, handle, "double_reset")
	purego.RegisterLibFunc(&l.LimitPinning, handle, "double_limit_pinning")
	purego.RegisterLibFunc(&l.SetPort, handle, "double_set_port")
	purego.RegisterLibFunc(&l.Remove, handle, "double_remove")
	purego.RegisterLibFunc(&l.Place, handle, "double_place")
	purego.RegisterLibFunc(&l.count, handle, "double_count")
	return &l
}
