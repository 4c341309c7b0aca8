package cost

import "time"

// What is assumed of a GPU. These are orders of magnitude, and not measured.
const (
	copyLatency     = 6e-6 // of one copy and its event, in seconds
	busBandwidth    = 20e9 // between it and the host
	memoryBandwidth = 200e9

	// Opening is the cost of mapping another process's allocation, or of registering one with an
	// adapter, and of undoing that. Only memory that does not last pays it for each message.
	Opening = 500 * time.Microsecond
)

// staged is the cost of a way through pinned fragments of a size, of which all but the first overlap with the lane.
func staged(lane Lane, fragment, size int) float64 {
	return 2*copyLatency + float64(min(size, fragment))/busBandwidth + float64(size)/min(lane.Bandwidth, busBandwidth)
}

// CopyPays reports whether one GPU had better copy a message from another on this host than have it staged.
func CopyPays(lane Lane, fragment, size int, opening time.Duration) bool {
	return opening.Seconds()+2*lane.trip()+copyLatency+float64(size)/memoryBandwidth < staged(lane, fragment, size)
}

// AdapterPays reports whether an adapter had better move a GPU's bytes by itself than have them staged,
// which also has each side's CPU copy them.
func AdapterPays(lane Lane, fragment, size int, opening time.Duration) bool {
	return opening.Seconds()+float64(size)/lane.Bandwidth < staged(lane, fragment, size)+float64(size)/copyBandwidth
}
