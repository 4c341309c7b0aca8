//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/weft/weft/internal/chain"
	"github.com/weft/weft/internal/config"
	"github.com/weft/weft/internal/memory"
	"github.com/weft/weft/rdma/internal/verbs"
)

// A buffer is registered for one transfer from the size at which that is quicker than copying it
// twice. Above the upper bound it always is, since copies also take the cores.
const (
	copyBandwidth           = 4e9
	minWorthRegistering     = 32 << 10
	alwaysWorthRegistering  = 512 << 10
	pageSize, pricingTrials = 4 << 10, 2
)

// registry keeps count of the program's memory that is registered. A registration holds pages,
// not addresses, so it is kept beyond a transfer only for regions, whose life is known.
type registry struct {
	limits           config.RDMA
	worthRegistering int

	// calls is read-locked during each call into the library, so that closing waits them out.
	calls  sync.RWMutex
	closed bool

	mu      sync.Mutex // comes after every other lock
	regions []*region  // by address
	idle    chain.List[region]
	live    map[*verbs.MR]int // and the bytes that each pins
	count   int               // with those that are being made
	pinned  int
}

// open prices registration with memory that has been touched already.
func (g *registry) open(settings *config.Settings, devices []*device, sample []byte) error {
	g.limits, g.live = settings.RDMA, map[*verbs.MR]int{}
	fixed, whole := time.Hour, time.Hour
	for range pricingTrials {
		for took, size := range map[*time.Duration]int{&fixed: pageSize, &whole: len(sample)} {
			began := time.Now()
			mr, err := devices[0].Register(sample[:size], verbs.LocalWrite)
			if err != nil {
				return explainPinning(err)
			}
			mr.Close()
			*took = min(*took, time.Since(began))
		}
	}
	g.worthRegistering = breakEven(fixed, (whole-fixed).Seconds()/float64(len(sample)))
	return nil
}

func breakEven(fixed time.Duration, perByte float64) int {
	saved := 1/copyBandwidth - perByte
	if saved <= 0 {
		return alwaysWorthRegistering
	}
	return int(min(max(fixed.Seconds()/saved, minWorthRegistering), alwaysWorthRegistering))
}

// register is slow. Its caller holds no lock but that of a region's registering.
func (g *registry) register(d *device, mem []byte, access verbs.Access) (*verbs.MR, error) {
	pins := len(mem)
	if access&verbs.OnDemand != 0 {
		pins = 0
	}
	return g.admit(pins, func() (*verbs.MR, error) { return d.Register(mem, access) })
}

// admit makes a registration within the limits.
func (g *registry) admit(pins int, register func() (*verbs.MR, error)) (*verbs.MR, error) {
	evicted, err := g.reserve(pins)
	if g.deregister(evicted...); err != nil {
		return nil, err
	}
	g.calls.RLock()
	defer g.calls.RUnlock()
	var mr *verbs.MR
	if err = errClosed; !g.closed {
		mr, err = register()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil {
		g.count, g.pinned = g.count-1, g.pinned-pins
		return nil, explainPinning(err)
	}
	g.live[mr] = pins
	return mr, nil
}

// reserve makes room for a registration, at the expense of the regions that have been idle longest.
func (g *registry) reserve(pins int) (evicted []*verbs.MR, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	count, pinned := g.count, g.pinned
	for {
		switch {
		case count >= g.limits.MaxRegistrations:
			err = fmt.Errorf("%s is %d", config.RDMAMaxRegistrations, g.limits.MaxRegistrations)
		case pins > g.limits.MaxRegistered-pinned:
			err = fmt.Errorf("%d bytes more would exceed %s, which is %d", pins, config.RDMAMaxRegistered, g.limits.MaxRegistered)
		default:
			g.count, g.pinned = g.count+1, g.pinned+pins
			return evicted, nil
		}
		if g.idle.Empty() || pins > g.limits.MaxRegistered {
			return evicted, err
		}
		for _, mr := range g.idle.Front().takeKeys(everyPurpose) {
			count, pinned, evicted = count-1, pinned-g.live[mr], append(evicted, mr)
		}
	}
}

// deregister returns once the keys are revoked. It skips nil.
func (g *registry) deregister(mrs ...*verbs.MR) {
	g.calls.RLock()
	defer g.calls.RUnlock()
	for _, mr := range mrs {
		g.mu.Lock()
		pins, live := g.live[mr]
		if delete(g.live, mr); live {
			g.count, g.pinned = g.count-1, g.pinned-pins
		}
		if g.mu.Unlock(); live {
			mr.Close()
		}
	}
}

func (g *registry) close() {
	g.calls.Lock()
	defer g.calls.Unlock()
	for mr := range g.live {
		mr.Close()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed, g.live = true, nil
}

// after returns the index of the first region that starts after mem does.
func (g *registry) after(mem []byte) int {
	return sort.Search(len(g.regions), func(i int) bool { return memory.Address(g.regions[i].memory) > memory.Address(mem) })
}

// holding returns the last region that starts at or before mem, if it holds all of that.
func (g *registry) holding(mem []byte) *region {
	if i := g.after(mem); i > 0 {
		r := g.regions[i-1]
		if offset := memory.Address(mem) - memory.Address(r.memory); offset+uintptr(len(mem)) <= uintptr(len(r.memory)) {
			return r
		}
	}
	return nil
}

func (g *registry) forget(r *region) {
	g.regions = slices.DeleteFunc(g.regions, func(other *region) bool { return other == r })
}

var errRegionClosed = errors.New("the region has been closed")
