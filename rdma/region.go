//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"syscall"

	"github.com/weft/weft/internal/chain"
	"github.com/weft/weft/internal/memory"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/rdma/internal/packet"
	"github.com/weft/weft/rdma/internal/verbs"
	"github.com/weft/weft/wire"
)

// region is memory that is registered with each device at its first use there.
type region struct {
	registry *registry
	memory   []byte
	rights   wire.Rights

	registering sync.Mutex
	// revoking is held until keys that have been taken are revoked, so that nobody returns before that.
	revoking sync.Mutex

	// Guarded by the registry's mutex.
	mrs      map[*device]*verbs.MR
	readOnly bool // its pages are
	users    int
	exported bool // so its keys stay until it is closed
	closed   bool
	idleNode chain.Node[region]
}

// Enrol implements transport.Fabric.
func (f *fabric) Enrol(mem []byte, rights wire.Rights) transport.Enrolment {
	g := &f.registry
	r := &region{registry: g, memory: mem, rights: rights, mrs: map[*device]*verbs.MR{}}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.regions = slices.Insert(g.regions, g.after(mem), r)
	return r
}

// Close implements transport.Enrolment.
func (r *region) Close() {
	r.registry.mu.Lock()
	r.closed = true
	r.registry.forget(r)
	r.registry.mu.Unlock()
	r.revoke()
}

// revoke takes the keys from all who have them. A device that then fails to use one leaves its
// job to the frames, and a region that is still open gets new ones at its next use.
func (r *region) revoke() {
	r.revoking.Lock()
	defer r.revoking.Unlock()
	r.registry.mu.Lock()
	keys := r.takeKeys()
	r.registry.mu.Unlock()
	r.registry.deregister(keys...)
}

func (r *region) takeKeys() []*verbs.MR {
	keys := slices.Collect(maps.Values(r.mrs))
	clear(r.mrs)
	r.registry.idle.Remove(&r.idleNode)
	return keys
}

// readable reports whether a message may be pulled from the region: as on one host, unless the
// program has given it rights and left that one out.
func (r *region) readable() bool { return r.rights == 0 || r.rights&wire.MayRead != 0 }

func (r *region) access(d *device) (access verbs.Access, can packet.Ability) {
	if access = verbs.LocalWrite; r.readable() {
		access, can = access|verbs.RemoteRead, packet.CanRead
	}
	if r.rights&wire.MayWrite != 0 {
		access, can = access|verbs.RemoteWrite, can|packet.CanWrite
	}
	if r.rights&wire.MayAtomic != 0 && d.Limits.Atomics == verbs.GlobalAtomics { // or else they would race with the owner's
		access, can = access|verbs.RemoteAtomic, can|packet.CanAtomic
	}
	return access, can
}

// on returns the region's registration with d, and makes it if need be.
func (r *region) on(d *device) (*verbs.MR, error) {
	g := r.registry
	r.registering.Lock()
	defer r.registering.Unlock()
	g.mu.Lock()
	mr, closed := r.mrs[d], r.closed
	g.mu.Unlock()
	if closed {
		return nil, errRegionClosed
	} else if mr != nil {
		return mr, nil
	}

	access, _ := r.access(d)
	mr, err := g.register(d, r.memory, access)
	readOnly := errors.Is(err, syscall.EFAULT) && access == verbs.LocalWrite|verbs.RemoteRead
	if readOnly {
		mr, err = g.register(d, r.memory, verbs.RemoteRead)
	} else if err != nil && d.Limits.OnDemand { // slower at first, but it pins nothing
		mr, err = g.register(d, r.memory, access|verbs.OnDemand)
	}
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	if closed = r.closed; !closed {
		r.mrs[d], r.readOnly = mr, readOnly
	}
	if g.mu.Unlock(); closed {
		g.deregister(mr)
		return nil, errRegionClosed
	}
	return mr, nil
}

// use and leave run under the registry's mutex.
func (r *region) use() {
	r.users++
	r.registry.idle.Remove(&r.idleNode)
}

func (r *region) leave() {
	if r.users--; r.users == 0 && !r.exported && len(r.mrs) > 0 {
		r.registry.idle.Push(&r.idleNode, r)
	}
}

// Export implements transport.Direct.
func (l *lane) Export(enrolment transport.Enrolment, b []byte) ([]byte, error) {
	r, _ := enrolment.(*region)
	source := packet.Source{Can: ^packet.Ability(0), Address: uint64(memory.Address(r.memory))}
	for _, rail := range l.rails {
		if _, can := r.access(rail.device()); rail.leftOut == nil {
			source.Can &= can
		}
	}
	if source.Can == 0 {
		return b, nil
	}
	g := r.registry
	g.mu.Lock()
	r.use()
	g.mu.Unlock()
	keys, err := keysOn(l.rails, r.on)
	g.mu.Lock()
	defer g.mu.Unlock()
	r.exported = r.exported || err == nil
	if r.leave(); err != nil {
		return b, err
	}
	return keys.describe(source, b), nil
}
