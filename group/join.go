package group

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft"
)

// Origin says how a process came into its job.
type Origin int

// The origins.
const (
	Founder     Origin = iota // with the first group
	Admitted                  // by [Group.Grow]
	Replacement               // by [Group.Migrate]
)

// Origin returns how this process came into the job.
func (g *Group) Origin() Origin { return g.line.origin }

// Join returns the group of all the job's ranks, once each of them has called it. It learns its rank
// from `weft run`, srun, mpirun, Hydra, torchrun or a Kubernetes indexed Job, or from options; a process
// that is run alone is a group of one. Ranks meet at rank 0, and otherwise connect on first use.
//
// If ctx ends or WEFT_JOIN_TIMEOUT passes first, the error is an [AbsentError]. That timeout does not
// apply to a process that waits to be taken into a running job.
func Join(ctx context.Context, w *weft.Worker, opts ...Option) (*Group, error) {
	s, err := settingsOf(w, opts)
	if err == nil {
		err = s.checkPlace()
	}
	if err == nil && !s.alone() {
		err = s.checkWay()
	}
	if err != nil {
		return nil, err
	}
	for s.deadline = time.Now().Add(s.joinTimeout); ; {
		g, err := joinOnce(ctx, w, s)
		if !errors.Is(err, errStartOver) {
			return g, err
		}
		if errors.Is(err, errDeskMoved) {
			s.deadline = time.Now().Add(s.joinTimeout)
		}
		s.place.Newcomer = s.place.Newcomer || errors.Is(err, errSuperseded)
		time.Sleep(firstRetry)
	}
}

// errStartOver means that the job's rank 0 has gone. The job may count this process in already, so it comes back as another.
var errStartOver = errors.New("the rendezvous has closed")

// errDeskMoved is errStartOver for a process that a running job had told to wait.
var errDeskMoved = fmt.Errorf("%w after it was reached", errStartOver)

// errSuperseded means that this is a rank 0 that has been started again, while its job lived on.
var errSuperseded = fmt.Errorf("%w: the job is running", errDeskMoved)

func joinOnce(ctx context.Context, w *weft.Worker, s settings) (g *Group, err error) {
	j := &job{settings: s, worker: w, self: member{ID: randomID() | memberBit, Host: s.host, Started: s.place.Rank}}
	if s.late() {
		j.self.Started = -1
	}
	if j.control, err = w.Space(controlSpace); err == nil && !s.alone() {
		j.self.Address, err = w.Address()
	}
	if err != nil {
		return nil, fmt.Errorf("group: %w", err)
	}
	j.start()
	me, v, origin := seat{member: j.self}, view{}, Founder
	if me.Inbox, err = j.inboxes.reserve(); err == nil {
		v, origin, err = j.meet(ctx, me)
	}
	if err != nil {
		j.inboxes.release(me.Inbox)
		j.endIfIdle(verdictTime)
		return nil, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	g = j.open(v, &line{main: true, origin: origin})
	j.hostIfFirst(g)
	s.place.Joined()
	return g, nil
}

// meet returns the first group of this process.
func (j *job) meet(ctx context.Context, me seat) (view, Origin, error) {
	if j.alone() {
		return view{ID: randomID(), Seats: []seat{me}}, Founder, nil
	}
	timed, cancel := context.WithDeadlineCause(ctx, j.deadline, fmt.Errorf("WEFT_JOIN_TIMEOUT of %v has passed", j.joinTimeout))
	defer cancel()
	hello := hello{Job: j.name, Size: j.place.Size, Seat: me, Replaces: j.place.Replaces}
	if j.self.Started != 0 {
		return j.visit(ctx, timed, hello, nil)
	}
	d, taken, err := j.claimDesk(timed)
	switch {
	case err != nil:
		return view{}, Founder, err
	case taken != nil:
		return j.visit(ctx, timed, hello, taken)
	}
	v, err := d.form(timed, me)
	return v, Founder, err
}

// RequestCheckpoint asks a running job for a checkpoint, from outside it, and returns once its rank 0
// has the request: see [Group.Pending]. It needs the job's rendezvous or store, and its secret on w.
func RequestCheckpoint(ctx context.Context, w *weft.Worker, opts ...Option) error {
	s, err := settingsOf(w, append([]Option{Newcomer()}, opts...))
	if err == nil {
		err = s.checkWay()
	}
	if err != nil {
		return err
	}
	r, err := s.tell(ctx, w, hello{Job: s.name, Checkpoint: true})
	if err != nil {
		return fmt.Errorf("group: no job answers: %w", err)
	}
	return r.err(nil)
}

func randomID() uint64 {
	var b [8]byte
	rand.Read(b[:])
	return binary.LittleEndian.Uint64(b[:])
}
