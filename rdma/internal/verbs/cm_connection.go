//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

// establish runs a handshake on a channel of its own, for the identifier of a
// connect request or, given zero, a new one. On success the queue pair owns the
// identifier, and otherwise it is destroyed.
func (q *QP) establish(id uintptr, handshake func(channel *cmChannel, id uintptr) error) error {
	channel, err := newCMChannel()
	if err != nil {
		release(rdmaDestroyID, &id)
		return err
	}
	defer channel.close()
	if id == 0 {
		id, err = channel.newID()
	} else {
		err = rdmaMigrateID.try(id, channel.handle)
	}
	if err == nil {
		err = handshake(channel, id)
	}
	if err == nil {
		err = parking.park(id)
	}
	if err != nil {
		release(rdmaDestroyID, &id)
		return err
	}
	q.connection.Store(id)
	return nil
}

func (q *QP) connParam(reads uint8) cConnParam {
	return cConnParam{
		qp: q.Number, srq: 1,
		responderResources: reads, initiatorDepth: reads,
		retries: cmRetries, rnrRetries: retryForever,
	}
}

// advance takes the queue pair through states, with the attributes that RDMA CM has for each.
func (q *QP) advance(id uintptr, reads uint8, states ...uint32) error {
	for _, state := range states {
		attr := cQPAttr{state: state}
		var mask uint32
		if err := rdmaInitQPAttr.try(id, uintptr(unsafe.Pointer(&attr)), uintptr(unsafe.Pointer(&mask))); err != nil {
			return err
		}
		attr.maxRdAtomic, attr.maxDestRdAtomic = min(attr.maxRdAtomic, reads), min(attr.maxDestRdAtomic, reads)
		attr.minRNRTimer = rnrDelay // RDMA CM's own is 655 ms
		if err := q.modify(&attr, uintptr(mask)); err != nil {
			return err
		}
	}
	return nil
}

// sockaddr makes a struct sockaddr_in or sockaddr_in6.
func sockaddr(address netip.AddrPort) (unsafe.Pointer, error) {
	ip := address.Addr().Unmap()
	switch {
	case ip.Is4():
		return unsafe.Pointer(&unix.RawSockaddrInet4{Family: unix.AF_INET, Port: swapPort(address.Port()), Addr: ip.As4()}), nil
	case !ip.IsValid():
		return nil, fmt.Errorf("no IP address: %w", unix.EINVAL)
	}
	raw := &unix.RawSockaddrInet6{Family: unix.AF_INET6, Port: swapPort(address.Port()), Addr: ip.As16()}
	if ip.Zone() != "" {
		zone, err := net.InterfaceByName(ip.Zone())
		if err != nil {
			return nil, fmt.Errorf("the zone of %s: %w", ip, err)
		}
		raw.Scope_id = uint32(zone.Index)
	}
	return unsafe.Pointer(raw), nil
}

// swapPort converts between the host's and the network's byte order.
func swapPort(port uint16) uint16 {
	return binary.BigEndian.Uint16(binary.NativeEndian.AppendUint16(nil, port))
}
