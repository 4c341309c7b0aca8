package wire

const (
	announceHead = 29

	// MaxSource is the length of the longest source in an announcement.
	MaxSource = 32
	// MaxHeader is the length of the longest header of an active message.
	MaxHeader = 4 << 10
)

// Manner says how an announced message means to travel.
type Manner uint8

// The bits of a Manner.
const (
	Attended Manner = 1 << iota // the sender waits, so it can do half of the copying at once
	Pushed                      // the payload follows unasked, and costs credit
	Cramped                     // the payload would have followed, given more credit
	InRegion                    // the source is a RegionSource
	OnGPU                       // the payload lies in GPU memory
)

// Announce begins a message whose payload travels apart from it.
type Announce struct {
	Space  Space
	Manner Manner
	Tag    uint64
	ID     uint64 // no two operations of an endpoint's side share one
	Length uint64
	Source []byte // where to pull from; empty if nowhere
}

// Append appends the frame, less the header that an active message has.
func (f Announce) Append(b []byte) []byte {
	b = le.AppendUint64(appendRoute(b, KindAnnounce, uint8(f.Manner), f.Space), f.Tag)
	b = le.AppendUint64(le.AppendUint64(b, f.ID), f.Length)
	return append(append(b, uint8(len(f.Source))), f.Source...)
}

// ParseAnnounce reads what Append wrote, and returns the header after it.
func ParseAnnounce(frame []byte) (Announce, []byte, error) {
	if len(frame) < announceHead {
		return Announce{}, nil, badLength("announcement", frame)
	}
	end := announceHead + int(frame[announceHead-1])
	if end > announceHead+MaxSource || end > len(frame) || len(frame)-end > MaxHeader {
		return Announce{}, nil, badLength("announcement", frame)
	}
	return Announce{
		Manner: Manner(frame[1]),
		Space:  Space(le.Uint16(frame[2:])),
		Tag:    le.Uint64(frame[4:]),
		ID:     le.Uint64(frame[12:]),
		Length: le.Uint64(frame[20:]),
		Source: frame[announceHead:end],
	}, frame[end:], nil
}

// RegionSource is a payload's place in a region that the sender has shared. The payload is
// whole as long as the region's cookie number Slot holds Cookie.
type RegionSource struct{ Region, Offset, Slot, Cookie uint64 }

// Append appends the source, which is MaxSource long.
func (s RegionSource) Append(b []byte) []byte {
	return appendWords(b, s.Region, s.Offset, s.Slot, s.Cookie)
}

// ParseRegionSource reads what Append wrote.
func ParseRegionSource(b *[MaxSource]byte) RegionSource {
	return RegionSource{le.Uint64(b[:]), le.Uint64(b[8:]), le.Uint64(b[16:]), le.Uint64(b[24:])}
}
