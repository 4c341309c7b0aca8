//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	resolveMilliseconds = 10_000
	cmRetries           = 6 // Soft-RoCE takes 7 to mean for ever

	// RDMA CM picks ports without asking TCP, whose ports Soft-iWARP shares.
	portAttempts = 8
)

// Dial connects the queue pair to a [Listener] that accepts token. From is an
// address of the queue pair's own device. On iWARP the dialler must send first.
func (q *QP) Dial(ctx context.Context, from netip.Addr, to netip.AddrPort, token [16]byte, reads, trafficClass int) (err error) {
	param := q.connParam(q.device.reads(reads))
	param.private, param.privateLength = &token, uint8(len(token))
	for range portAttempts {
		err = q.establish(0, func(channel *cmChannel, id uintptr) error {
			if err := resolve(ctx, channel, id, from, to, uint8(trafficClass)); err != nil {
				return err
			}
			return q.request(ctx, channel, id, &param)
		})
		if !errors.Is(err, unix.EADDRINUSE) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("dial %s from %s: %w", to, q.device.Name, err)
	}
	return nil
}

func resolve(ctx context.Context, channel *cmChannel, id uintptr, from netip.Addr, to netip.AddrPort, trafficClass uint8) error {
	source, err := sockaddr(netip.AddrPortFrom(from, 0))
	if err != nil {
		return err
	}
	destination, err := sockaddr(to)
	if err != nil {
		return err
	}
	if trafficClass != 0 { // zero leaves the administrator's default
		if err := rdmaSetOption.try(id, cmOptionLevel, cmOptionTOS, uintptr(unsafe.Pointer(&trafficClass)), 1); err != nil {
			return err
		}
	}
	if err := rdmaResolveAddr.try(id, uintptr(source), uintptr(destination), resolveMilliseconds); err != nil {
		return err
	}
	if err := channel.expect(ctx, cmAddressResolved); err != nil {
		return err
	}
	if err := rdmaResolveRoute.try(id, resolveMilliseconds); err != nil {
		return err
	}
	return channel.expect(ctx, cmRouteResolved)
}

func (q *QP) request(ctx context.Context, channel *cmChannel, id uintptr, param *cConnParam) error {
	if err := q.advance(id, param.initiatorDepth, stateInit); err != nil {
		return err
	}
	if err := rdmaConnect.try(id, uintptr(unsafe.Pointer(param))); err != nil {
		return err
	}
	if q.device.IWARP { // the kernel moves the queue pair itself
		return channel.expect(ctx, cmEstablished)
	}
	if err := channel.expect(ctx, cmConnectResponse); err != nil {
		return err
	}
	if err := q.advance(id, param.initiatorDepth, stateInit, stateRTR, stateRTS); err != nil {
		return err
	}
	return rdmaEstablish.try(id)
}
