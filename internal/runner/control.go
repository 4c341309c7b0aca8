package runner

import (
	"errors"
	"fmt"
)

// The control socket takes one request as JSON, and gives a reply. If that names a process that
// has been started, a second reply follows once it has joined or ended.
const maxMessage = 64 << 10

// Contact is what it takes to reach a job's rank 0.
type Contact struct{ Rendezvous, Secret, SecretFile string }

type request struct {
	Verb string // "contact", "grow" or "migrate"
	Rank int
}

type reply struct {
	Error   string
	Contact Contact
	Started int
}

// call is a request on its way to the attempt, which sends one answer.
type call struct {
	request
	answers chan<- answer
}

type answer struct {
	reply
	started *process
}

func (a *attempt) answer(c call) {
	p, err := a.obey(c.request)
	switch {
	case err != nil:
		c.answers <- answer{reply: reply{Error: err.Error()}}
	case p == nil:
		c.answers <- answer{reply: reply{Contact: a.contact}}
	default:
		c.answers <- answer{reply{Started: p.pid}, p}
	}
}

func (a *attempt) obey(r request) (*process, error) {
	switch {
	case a.phase >= over:
		return nil, errors.New("its job is ending")
	case r.Verb == "contact":
		return nil, nil
	case len(a.live) >= MaxRanks:
		return nil, fmt.Errorf("its job has %d processes already", MaxRanks)
	case r.Verb == "grow":
		a.newcomers++
		return a.start(newcomer, a.Ranks+a.newcomers-1)
	case r.Verb != "migrate":
		return nil, fmt.Errorf("it does not know the request %q", r.Verb)
	case r.Rank < 0 || r.Rank >= a.size():
		return nil, fmt.Errorf("its job has no rank %d, only 0 to %d", r.Rank, a.size()-1)
	default:
		return a.start(replacement, r.Rank)
	}
}
