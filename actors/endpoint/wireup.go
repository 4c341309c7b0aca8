package endpoint

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/message"
	"github.com/weft/weft/wire"
)

// wireup is one side's state machine for the handshake: how the last step went goes in, and
// the next step comes out.
//
//	dialler            listener
//	Hello         ->
//	              <-   Welcome, with an offer for each transport; or Reject
//	Choice        ->   for the best offer that worked
//	              <-   Verdict; after an objection the dialler tries the next
type wireup interface {
	next(last stepDone) step
	// lost is the step to take when the peer has stopped answering.
	lost(cause error) step
	// agreed reports whether both sides have settled on a transport.
	agreed() bool
}

type step interface{ step() }

// The steps.
type (
	connect    struct{}
	exchange   struct{ say wire.Record } // says this, if anything, and reads a record
	makeOffers struct{ transports []string }
	answer     struct{ offer wire.Offer }
	confirm    struct{ transport string }
	adopt      struct{ say wire.Record } // says this, if anything, and makes the candidate a lane
	reject     struct{ reason string }
	forward    struct{ join wire.Join } // gives the connection to the endpoint that it is a lane of
	establish  struct {
		leftOut []string
		welcome wire.Welcome // that the dialler got
	}
	giveUp struct{ kind, cause error }
)

func (connect) step()    {}
func (exchange) step()   {}
func (makeOffers) step() {}
func (answer) step()     {}
func (confirm) step()    {}
func (adopt) step()      {}
func (reject) step()     {}
func (forward) step()    {}
func (establish) step()  {}
func (giveUp) step()     {}

// stepDone tells how a step went.
type stepDone struct {
	message.Endpoint
	heard   wire.Record  // after exchange
	welcome wire.Welcome // after makeOffers, whose err then says why any offer is missing
	err     error
}

func newWireup(spec *Spec) wireup {
	var names []string
	for _, t := range spec.Transports {
		names = append(names, t.Name())
	}
	if spec.Conn == nil {
		return &dialling{transports: names, target: spec.Target}
	}
	return &accepting{transports: names, worker: spec.WorkerID}
}

// otherWorker is the reason for which a dialler knows that it has not found the worker it wants.
const otherWorker = "another worker listens there"

func unexpected(record wire.Record) error { return fmt.Errorf("it said %T out of turn", record) }

type dialling struct {
	transports []string // still to be tried
	last       step
	welcomed   bool
	welcome    wire.Welcome
	target     wire.WorkerID
	trying     string
	leftOut    []string
}

func (d *dialling) next(done stepDone) step {
	d.last = d.after(done)
	return d.last
}

func (d *dialling) after(done stepDone) step {
	if _, trial := d.last.(answer); trial && done.err != nil {
		return d.tryNext(done.err.Error())
	}
	if done.err != nil {
		return d.lost(done.err)
	}
	switch d.last.(type) {
	case nil:
		return connect{}
	case connect:
		return exchange{wire.Hello{Dialect: wire.Spoken, Target: d.target, Transports: d.transports}}
	case answer:
		return exchange{wire.Choice{Transport: d.trying}}
	case adopt:
		return establish{d.leftOut, d.welcome}
	default:
		return d.hear(done.heard)
	}
}

func (d *dialling) hear(record wire.Record) step {
	switch record := record.(type) {
	case wire.Reject:
		if record.Reason == otherWorker {
			return giveUp{fault.ErrUnreachable, errors.New(otherWorker)}
		}
		return giveUp{fault.ErrRejected, fmt.Errorf("it says %q", record.Reason)}
	case wire.Welcome:
		if d.welcomed {
			break
		}
		if _, err := wire.Spoken.Common(record.Dialect); err != nil {
			return giveUp{fault.ErrRejected, err}
		}
		d.welcomed, d.welcome = true, record
		return d.tryNext("")
	case wire.Verdict:
		if !d.welcomed {
			break
		}
		if record.Objection != "" {
			return d.tryNext(fmt.Sprintf("the peer says %q", record.Objection))
		}
		return adopt{}
	}
	return d.lost(unexpected(record))
}

func (d *dialling) tryNext(failure string) step {
	if failure != "" {
		d.leftOut = append(d.leftOut, d.trying+": "+failure)
	}
	if len(d.transports) == 0 {
		return giveUp{fault.ErrUnreachable, errors.New("no transport works: " + strings.Join(d.leftOut, "; "))}
	}
	d.trying, d.transports = d.transports[0], d.transports[1:]
	i := slices.IndexFunc(d.welcome.Offers, func(offer wire.Offer) bool { return offer.Transport == d.trying })
	if i < 0 {
		return d.tryNext("the peer does not offer it")
	}
	return answer{d.welcome.Offers[i]}
}

func (d *dialling) lost(cause error) step {
	if d.welcomed {
		return giveUp{fault.ErrPeerLost, cause}
	}
	return giveUp{fault.ErrUnreachable, cause}
}

func (d *dialling) agreed() bool {
	_, ok := d.last.(adopt)
	return ok
}

type accepting struct {
	transports []string // before Hello, this side's; then those still on offer
	last       step
	worker     wire.WorkerID
	dialect    wire.Dialect // zero until Hello
}

func (a *accepting) next(done stepDone) step {
	a.last = a.after(done)
	return a.last
}

func (a *accepting) after(done stepDone) step {
	switch last := a.last.(type) {
	case nil:
		return exchange{}
	case makeOffers:
		if len(done.welcome.Offers) == 0 {
			return reject{fmt.Sprint("no transport works: ", done.err)}
		}
		done.welcome.Dialect = a.dialect
		return exchange{done.welcome}
	case confirm:
		if done.err != nil {
			return exchange{wire.Verdict{Objection: done.err.Error()}}
		}
		return adopt{wire.Verdict{}}
	case forward:
		return giveUp{fault.ErrClosed, errors.New("it was an extra lane of another endpoint")}
	case reject:
		return giveUp{fault.ErrRejected, errors.New(last.reason)}
	}
	switch {
	case done.err != nil:
		return a.lost(done.err)
	case a.agreed():
		return establish{}
	}
	return a.hear(done.heard)
}

func (a *accepting) hear(record wire.Record) step {
	greeted := a.dialect != wire.Dialect{}
	if hello, ok := record.(wire.Hello); ok && !greeted {
		return a.greet(hello)
	}
	if join, ok := record.(wire.Join); ok && !greeted {
		return forward{join}
	}
	if choice, ok := record.(wire.Choice); ok && greeted {
		if i := slices.Index(a.transports, choice.Transport); i >= 0 {
			a.transports = slices.Delete(slices.Clone(a.transports), i, i+1)
			return confirm{choice.Transport}
		}
	}
	return a.lost(unexpected(record))
}

func (a *accepting) greet(hello wire.Hello) step {
	var err error
	if a.dialect, err = wire.Spoken.Common(hello.Dialect); err != nil {
		return reject{err.Error()}
	}
	if hello.Target != (wire.WorkerID{}) && hello.Target != a.worker {
		return reject{otherWorker}
	}
	ours := a.transports
	a.transports = slices.DeleteFunc(slices.Clone(ours), func(name string) bool { return !slices.Contains(hello.Transports, name) })
	if len(a.transports) == 0 {
		return reject{"no transport in common: the listener has " + strings.Join(ours, ", ")}
	}
	return makeOffers{a.transports}
}

func (*accepting) lost(cause error) step { return giveUp{fault.ErrPeerLost, cause} }

func (a *accepting) agreed() bool {
	_, ok := a.last.(adopt)
	return ok
}
