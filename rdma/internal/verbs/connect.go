//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"fmt"
	"math"
	"time"
)

const (
	retryForever = 7  // as a count of retries for a receiver that is not ready
	rnrDelay     = 12 // the code for 0.64 ms between those retries
	maxRetries   = 7
	hopLimit     = 255
	psnMask      = 1<<24 - 1
)

// Path is what a queue pair must know of its peer, on InfiniBand and RoCE.
type Path struct {
	Local, Remote            Port // of Remote, only LID, GID and MTU
	RemoteQP, PSN, RemotePSN uint32

	ServiceLevel, TrafficClass int

	Reads   int           // outstanding in each direction; both ends must agree
	Retries int           // at most 7, which Soft-RoCE takes to mean for ever
	Timeout time.Duration // of one try; rounded up to what the device can count
}

// Connect makes the queue pair ready to receive and send, and allows the peer
// all remote access that the device has.
func (q *QP) Connect(path Path) error {
	reads := q.device.reads(path.Reads)
	attr := cQPAttr{
		access:    RemoteRead | RemoteWrite,
		port:      uint8(path.Local.Number),
		pkeyIndex: uint16(path.Local.PKeyIndex),

		route:           path.route(),
		pathMTU:         mtuCode(min(path.Local.MTU, path.Remote.MTU)),
		destQP:          path.RemoteQP,
		rqPSN:           path.RemotePSN & psnMask,
		maxDestRdAtomic: reads,
		minRNRTimer:     rnrDelay,

		sqPSN:       path.PSN & psnMask,
		maxRdAtomic: reads,
		timeout:     timeoutExponent(path.Timeout),
		retries:     uint8(min(path.Retries, maxRetries)),
		rnrRetries:  retryForever,
	}
	if q.device.Limits.Atomics != NoAtomics {
		attr.access |= RemoteAtomic
	}
	for _, step := range []struct {
		name  string
		state uint32
		mask  uintptr
	}{{"INIT", stateInit, maskInit}, {"RTR", stateRTR, maskRTR}, {"RTS", stateRTS, maskRTS}} {
		attr.state = step.state
		if err := q.modify(&attr, step.mask); err != nil {
			return fmt.Errorf("move a queue pair of %s to %s: %w", path.Local.Name, step.name, err)
		}
	}
	return nil
}

// reads bounds a number of outstanding reads. RDMA CM gives 255 a meaning of its own.
func (d *Device) reads(wanted int) uint8 {
	return uint8(min(wanted, d.Limits.Reads, math.MaxUint8-1))
}

func (p Path) route() cAHAttr {
	route := cAHAttr{lid: p.Remote.LID, serviceLevel: uint8(p.ServiceLevel), port: uint8(p.Local.Number)}
	local, remote := p.Local.GID.As16(), p.Remote.GID.As16()
	sameSubnet := [8]byte(local[:]) == [8]byte(remote[:])
	if p.Local.Link == RoCE || p.Local.needsGRH || !sameSubnet {
		route.global = 1
		route.gid = remote
		route.gidIndex = uint8(p.Local.GIDIndex)
		route.hopLimit = hopLimit
		route.trafficClass = uint8(p.TrafficClass)
	}
	return route
}

// timeoutExponent finds the least n for which 4.096 µs × 2ⁿ is at least timeout.
// It has five bits, and zero would mean no timeout at all.
func timeoutExponent(timeout time.Duration) uint8 {
	n := uint8(1)
	for n < 31 && 4096*time.Nanosecond<<n < timeout {
		n++
	}
	return n
}

func mtuBytes(code uint32) int { return 256 << code >> mtu256 }

// mtuCode finds the largest MTU within so many bytes, or else the smallest.
func mtuCode(bytes int) uint32 {
	code := uint32(mtu4096)
	for code > mtu256 && mtuBytes(code) > bytes {
		code--
	}
	return code
}
