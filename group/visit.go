package group

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/group/internal/roster"
)

// hello is what a process says at the rendezvous.
type hello struct {
	Job        string `json:"job,omitempty"`
	Size       int    `json:"size,omitempty"`
	Seat       seat   `json:"seat,omitzero"`
	Replaces   int    `json:"replaces"`             // a rank, or -1
	Checkpoint bool   `json:"checkpoint,omitempty"` // it only asks for one
	Running    bool   `json:"running,omitempty"`    // it is the rank 0 of a job that has lost the one before
	GiveUp     string `json:"giveUp,omitempty"`     // in a second hello: why it waits no longer
}

// reply is what rank 0 answers. Only one that says Enrolled or Wait is followed by another.
type reply struct {
	Enrolled bool            `json:"enrolled,omitempty"` // among the first ranks
	Wait     bool            `json:"wait,omitempty"`     // for the running job to take it in
	Again    bool            `json:"again,omitempty"`    // another process will keep the rendezvous
	View     *view           `json:"view,omitempty"`
	Origin   Origin          `json:"origin,omitempty"`
	Failure  *roster.Failure `json:"failure,omitempty"` // of the job's forming
	Refusal  string          `json:"refusal,omitempty"` // of this process alone
}

func (r reply) err(ended error) error {
	switch {
	case r.Failure != nil:
		return failureError(r.Failure, ended)
	case r.Refusal != "":
		return fmt.Errorf("group: %w: %s", weft.ErrRejected, r.Refusal)
	}
	return nil
}

const (
	firstRetry = 2 * time.Millisecond
	lastRetry  = 250 * time.Millisecond
)

var errNotPublished = errors.New("the store names no rank 0")

func (s *settings) helloTag() weft.Tag {
	if s.store != nil {
		return visitTag
	}
	return requestTag
}

func (s *settings) dialDesk(ctx context.Context, w *weft.Worker) (*weft.Endpoint, error) {
	if s.store == nil {
		return w.Dial(ctx, s.rendezvous)
	}
	address, found, err := s.store.Lookup(ctx)
	if err != nil {
		return nil, fmt.Errorf("the store: %w", err)
	}
	if !found {
		return nil, errNotPublished
	}
	return w.DialAddress(ctx, address)
}

// reachDesk dials until rank 0 is there.
func (j *job) reachDesk(ctx context.Context) (*weft.Endpoint, error) {
	var last error
	for pause := firstRetry; ; pause = min(pause*3/2, lastRetry) {
		e, err := j.dialDesk(ctx, j.worker)
		switch {
		case err == nil:
			return e, nil
		case errors.Is(err, weft.ErrRejected) || errors.Is(err, weft.ErrClosed):
			return nil, fmt.Errorf("group: at the rendezvous: %w", err)
		case slices.Contains(j.place.Ended(), 0): // perhaps because another had
			return nil, &LostError{j.place.Ended(), "the launcher saw an exit before Join"}
		case ctx.Err() == nil || last == nil:
			last = err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, &AbsentError{[]int{0}, fmt.Sprintf("%v: at the rendezvous: %v", context.Cause(ctx), last), ctx.Err()}
		}
	}
}

// visit says hello at the rendezvous, on e if that has been dialled, and waits for a group. timed ends no later than ctx.
func (j *job) visit(ctx, timed context.Context, h hello, e *weft.Endpoint) (_ view, _ Origin, err error) {
	if e == nil {
		if e, err = j.reachDesk(timed); err != nil {
			return view{}, 0, err
		}
	}
	defer e.Close()
	flow := e.In(j.control)
	var r reply
	if err = say(timed, flow, j.helloTag(), h); err == nil {
		r, _, err = hear[reply](timed, flow, replyTag)
	}
	enrolled := r.Enrolled
	if enrolled {
		r, _, err = hear[reply](timed, flow, replyTag)
	}
	switch {
	case err == nil && r.Wait:
		r, err = j.awaitAdmission(ctx, flow)
	case err != nil && timed.Err() != nil:
		r, err = j.giveUpVisit(timed, flow), nil
	case err != nil && enrolled && !errors.Is(err, weft.ErrClosed):
		err = &LostError{[]int{0}, err.Error()}
	case err != nil || r.Again:
		err = errStartOver
	}
	if err == nil {
		err = r.err(timed.Err())
	}
	if err == nil && r.View == nil {
		err = errors.New("group: rank 0 described no group")
	}
	if err != nil {
		return view{}, 0, err
	}
	return *r.View, r.Origin, r.View.check(j.self.ID)
}

// giveUpVisit asks rank 0 who is missing.
func (j *job) giveUpVisit(ended context.Context, flow *weft.Flow) reply {
	ctx, cancel := context.WithTimeout(j.life, verdictTime)
	defer cancel()
	why := context.Cause(ended).Error()
	if say(ctx, flow, requestTag, hello{GiveUp: why}) == nil {
		r, _, err := hear[reply](ctx, flow, replyTag)
		if r.Enrolled {
			r, _, err = hear[reply](ctx, flow, replyTag)
		}
		if err == nil && !r.Wait {
			return r
		}
	}
	return reply{Failure: &roster.Failure{Cause: roster.Absence, Ranks: []int{0}, Text: why}}
}

// awaitAdmission waits for a running job, and meanwhile takes over the state of the rank that this process replaces.
func (j *job) awaitAdmission(ctx context.Context, flow *weft.Flow) (reply, error) {
	waiting, stop := context.WithCancel(ctx)
	inherited := make(chan error, 1)
	go func() { inherited <- j.takeOver(waiting) }()
	r, _, err := hear[reply](ctx, flow, replyTag)
	stop()
	switch inheritErr := <-inherited; {
	case inheritErr != nil && r.View == nil:
		return r, fmt.Errorf("group: taking over rank %d: %w", j.place.Replaces, inheritErr)
	case err != nil && ctx.Err() != nil:
		return r, fmt.Errorf("group: the job has not taken this process in: %w", ctx.Err())
	case err != nil:
		return r, errDeskMoved
	}
	return r, nil
}

// tell says hello at the rendezvous, and returns the reply.
func (s *settings) tell(ctx context.Context, w *weft.Worker, h hello) (r reply, err error) {
	space, err := w.Space(controlSpace)
	if err != nil {
		return r, err
	}
	e, err := s.dialDesk(ctx, w)
	if err != nil {
		return r, err
	}
	defer e.Close()
	if err = say(ctx, e.In(space), s.helloTag(), h); err == nil {
		r, _, err = hear[reply](ctx, e.In(space), replyTag)
	}
	return r, err
}
