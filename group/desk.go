package group

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/weft/weft"
)

// desk is the rendezvous, which the job's rank 0 keeps: first for the ranks that form the job, and then
// for newcomers, replacements and requests.
type desk struct {
	job      *job
	life     context.Context //nolint:containedctx // of its port or its entry in the store
	stop     context.CancelFunc
	talks    context.Context //nolint:containedctx // of its guests, who may need a moment longer
	hangUp   context.CancelFunc
	routines sync.WaitGroup
	farewell sync.WaitGroup
	arrived  chan struct{} // a guest has come or gone

	// Guarded by the job's mutex.
	trouble    error // why it is not open yet
	forming    *forming
	group      *Group // nil until the job has formed
	waiting    []*guest
	checkpoint bool
	told       Pending // what the ranks last heard, until they have acted on it
}

// guest is a process at the desk.
type guest struct {
	hello
	endpoint *weft.Endpoint
	replaces uint64        // a member, or 0
	greeted  chan struct{} // closed once its first reply has left; nil if it has none
	served   bool
}

// maxWaiting bounds the newcomers and replacements that a job has not taken in yet.
const maxWaiting = maxRanks

// newDesk runs under the job's mutex.
func (j *job) newDesk() *desk {
	d := &desk{job: j, arrived: make(chan struct{}, 1)}
	d.talks, d.hangUp = context.WithCancel(j.life)
	d.life, d.stop = context.WithCancel(d.talks)
	j.desk = d
	return d
}

// claimDesk opens the desk of a job that is to form. If somebody keeps it already, it connects there instead.
func (j *job) claimDesk(ctx context.Context) (d *desk, taken *weft.Endpoint, err error) {
	occupant := func() (*weft.Endpoint, error) {
		brief, cancel := context.WithTimeout(ctx, min(j.peerTimeout, 2*time.Second))
		defer cancel()
		return j.dialDesk(brief, j.worker)
	}
	if j.store != nil {
		if taken, err = occupant(); err == nil {
			return nil, taken, nil
		}
	}
	j.mu.Lock()
	d = j.newDesk()
	d.forming = newForming(j.place.Size)
	j.mu.Unlock()
	unwatch := context.AfterFunc(ctx, d.stop)
	err = d.open(0)
	if unwatch(); err == nil {
		return d, nil, nil
	}
	j.mu.Lock()
	j.desk = nil
	j.mu.Unlock()
	d.close(ctx)
	if taken, dialErr := occupant(); dialErr == nil {
		return nil, taken, nil
	}
	return nil, nil, fmt.Errorf("group: rank 0 cannot keep the rendezvous: %w", errors.Join(err, ctx.Err()))
}

// hostIfFirst has the rank 0 of the job's new group keep the desk. It runs under the mutex.
func (j *job) hostIfFirst(g *Group) {
	if g.rank != 0 || !g.line.main || j.alone() || j.over {
		return
	}
	if j.desk == nil {
		d := j.newDesk()
		d.routines.Go(func() { d.openWhenFree(g.epoch) })
	}
	j.desk.serveFor(g)
}

// openWhenFree waits for the last keeper to let go, or one that was started again to give way.
func (d *desk) openWhenFree(epoch uint64) {
	for pause := firstRetry; ; pause = min(2*pause, 8*lastRetry) {
		err := d.open(epoch)
		d.job.mu.Lock()
		d.trouble = err
		if d.job.mu.Unlock(); err == nil {
			return
		}
		if j := d.job; j.store == nil {
			ctx, cancel := context.WithTimeout(d.life, j.peerTimeout)
			_, _ = j.tell(ctx, j.worker, hello{Job: j.name, Running: true}) // whoever has the port may be no desk at all
			cancel()
		}
		select {
		case <-time.After(pause):
		case <-d.life.Done():
			return
		}
	}
}

func (d *desk) open(epoch uint64) error {
	j := d.job
	if j.store != nil {
		if err := j.store.Publish(d.life, epoch, j.self.Address); err != nil {
			return fmt.Errorf("the store: %w", err)
		}
		d.routines.Go(d.awaitVisits)
		return nil
	}
	listener, err := j.worker.Listen(j.listenAddress())
	if err == nil {
		d.routines.Go(func() { d.accept(listener) })
	}
	return err
}

func (d *desk) awaitVisits() {
	for {
		h, e, err := hear[hello](d.life, d.job.control, visitTag)
		switch {
		case e == nil:
			return
		case err != nil:
			e.Close()
		default:
			d.routines.Go(func() { d.attend(&guest{hello: h, endpoint: e}) })
		}
	}
}

func (d *desk) accept(listener *weft.Listener) {
	defer listener.Close()
	for {
		e, err := listener.Accept(d.life)
		if err != nil {
			return
		}
		d.routines.Go(func() {
			ctx, cancel := context.WithTimeout(d.talks, d.job.peerTimeout)
			defer cancel()
			if h, _, err := hear[hello](ctx, e.In(d.job.control), requestTag); err == nil {
				d.attend(&guest{hello: h, endpoint: e})
			} else {
				e.Close()
			}
		})
	}
}

// attend stays with a guest until it goes.
func (d *desk) attend(g *guest) {
	j := d.job
	defer g.endpoint.Close()
	j.mu.Lock()
	d.receive(g)
	j.mu.Unlock()
	second, _, err := hear[hello](d.talks, g.endpoint.In(j.control), requestTag)
	j.mu.Lock()
	d.depart(g, second.GiveUp, err)
	j.mu.Unlock()
	if err == nil {
		_, _, _ = hear[hello](d.talks, g.endpoint.In(j.control), requestTag) // it hangs up once it has its answer
	}
}

// answer gives a guest its last reply. It runs under the job's mutex, as does answerAll.
func (d *desk) answer(g *guest, r reply) { d.answerAll([]*guest{g}, r) }

func (d *desk) answerAll(guests []*guest, r reply) {
	encoded := sync.OnceValues(func() ([]byte, error) { return json.Marshal(r) }) // a view is long
	for _, g := range guests {
		if g == nil || g.served || d.life.Err() != nil {
			continue
		}
		g.served = true
		greeted := g.greeted
		d.farewell.Go(func() {
			if greeted != nil {
				<-greeted
			}
			data, err := encoded()
			if err == nil {
				err = g.endpoint.In(d.job.control).Send(d.talks, replyTag, data)
			}
			closeAfter(d.talks, g.endpoint, err)
		})
	}
}

// close lets the replies that are on their way arrive, as far as ctx allows. Those who still wait look for the next keeper.
func (d *desk) close(ctx context.Context) {
	d.job.mu.Lock()
	d.stop()
	for _, g := range d.waiting {
		if !g.served {
			d.farewell.Go(func() { _ = g.endpoint.Shutdown(d.talks) })
		}
	}
	d.job.mu.Unlock()
	defer context.AfterFunc(ctx, d.hangUp)()
	d.farewell.Wait()
	d.hangUp()
	d.routines.Wait()
}
