//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"cmp"

	"github.com/weft/weft/internal/memory"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/rdma/internal/packet"
	"github.com/weft/weft/rdma/internal/verbs"
)

// keys are some memory's registrations, by rail.
type keys [packet.MaxRails]*verbs.MR

// keysOn gets a key for each rail whose device is there. After an error it returns those that it got.
func keysOn(rails []*rail, get func(*device) (*verbs.MR, error)) (k keys, err error) {
	for _, r := range rails {
		for _, earlier := range rails[:r.index] {
			if earlier.device() == r.device() {
				k[r.index] = cmp.Or(k[r.index], k[earlier.index])
			}
		}
		if k[r.index] == nil && r.leftOut == nil && !r.device().Lost() {
			if k[r.index], err = get(r.device()); err != nil {
				break
			}
		}
	}
	return k, err
}

func (k *keys) describe(source packet.Source, b []byte) []byte {
	for i, mr := range k {
		if mr != nil {
			source.Rails, source.Keys[i] = source.Rails|1<<i, mr.RKey
		}
	}
	return source.Append(b)
}

// lease keeps a buffer registered for one transfer.
type lease struct {
	registry *registry
	region   *region // nil if the keys are the lease's own
	mrs      keys
}

// quickLease returns a lease if that takes no call, and otherwise whether one is worth its time.
func (g *registry) quickLease(mem []byte, rails []*rail, landing bool) (_ *lease, worthwhile bool) {
	if len(mem) <= chunkSize {
		return nil, false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	r := g.holding(mem)
	if r == nil || landing && r.readOnly {
		return nil, len(mem) >= g.worthRegistering
	}
	mrs, err := keysOn(rails, func(d *device) (*verbs.MR, error) {
		if mr := r.mrs[d]; mr != nil {
			return mr, nil
		}
		return nil, errNotYet
	})
	if err != nil {
		return nil, true
	}
	r.use()
	return &lease{g, r, mrs}, false
}

// lease registers a buffer that bytes land in, or that this side's device or the peer's reads. It
// is slow, and returns nil if copying is quicker.
func (g *registry) lease(mem []byte, rails []*rail, landing, exposed bool) (_ *lease, err error) {
	l := &lease{registry: g}
	g.mu.Lock()
	if r := g.holding(mem); r != nil && (!exposed || r.readable()) {
		l.region = r
		r.use()
	}
	if g.mu.Unlock(); l.region != nil {
		if l.mrs, err = keysOn(rails, l.region.on); err == nil {
			return l, nil
		}
		l.end(false)
	}
	if len(mem) < g.worthRegistering {
		return nil, err
	}

	var access verbs.Access
	if landing {
		access = verbs.LocalWrite
	} else if exposed {
		access = verbs.RemoteRead
	}
	l.region = nil
	if l.mrs, err = keysOn(rails, func(d *device) (*verbs.MR, error) { return g.register(d, mem, access) }); err != nil {
		l.end(false)
		return nil, err
	}
	return l, nil
}

// end revokes the lease's own keys, and if asked a region's too. It may be called on nil.
func (l *lease) end(revoking bool) {
	switch {
	case l == nil:
	case l.region == nil:
		l.registry.deregister(l.mrs[:]...)
	default:
		if revoking {
			l.region.revoke()
		}
		l.registry.mu.Lock()
		defer l.registry.mu.Unlock()
		l.region.leave()
	}
}

// exposure is a message that the peer's device may read.
type exposure struct {
	*lease
	lane *lane
}

// Expose implements transport.Direct.
func (l *lane) Expose(data, source []byte) (transport.Exposure, []byte) {
	leased, err := l.fabric.registry.lease(data, l.rails, false, true)
	if err != nil {
		l.fabric.mu.Lock()
		defer l.fabric.mu.Unlock()
		l.fellBack("registering a buffer", err)
	}
	if leased == nil {
		return nil, source
	}
	return exposure{leased, l}, leased.mrs.describe(packet.Source{Can: packet.CanRead, Address: uint64(memory.Address(data))}, source)
}

// Revoke implements transport.Exposure. A lane that is gone has no queue pair left to pull through.
func (e exposure) Revoke(pulling bool) { e.end(pulling && !e.lane.gone.Load()) }
