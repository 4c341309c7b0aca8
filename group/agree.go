package group

import (
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/group/internal/roster"
)

// Answer is what the survivors of a group have agreed on.
type Answer struct {
	Yes  bool  // every one of them said so
	Lost []int // the ranks that are not among them
}

// Agree gives all surviving ranks one answer, also in a group that has failed and while more ranks
// die. So they can settle whether a step has succeeded everywhere. It waits for every rank that is
// not lost; one that calls [Group.Reform] instead says no. It fails with [ErrNoQuorum] or
// [ErrExcluded], or at the end of ctx.
func (g *Group) Agree(ctx context.Context, yes bool) (Answer, error) {
	d, err := g.agree(ctx, "", roster.Offer{Yes: yes})
	if err != nil {
		return Answer{}, err
	}
	return Answer{d.Yes, g.notAmong(d.Survivors)}, nil
}

// Reform returns a new group of the survivors, ranked anew in their old order, and closes g. All of
// them must call it; its first call fails g if that has not failed. It needs a majority of g's ranks,
// unless [Quorum] says less, so of a job that is cut in two at most one part goes on.
//
// A rank that dies meanwhile may be in the new group, which then fails and is reformed in turn.
// After the end of ctx, Reform can be called again.
func (g *Group) Reform(ctx context.Context) (*Group, error) {
	g.job.mu.Lock()
	if g.closed == nil && !g.reforming {
		g.reforming = true
		g.roster.Leave(g.finished, false)
		g.settle()
		g.stop()
	}
	g.job.mu.Unlock()
	d, err := g.agree(ctx, "Reform", roster.Offer{Reform: true})
	if err != nil {
		return nil, err
	}
	return g.succeed(g.nextView(d)), nil
}

// agree takes part in rounds until one ends that is of the offer's kind. A call with a name offers an inbox.
func (g *Group) agree(ctx context.Context, name string, offer roster.Offer) (*roster.Decision, error) {
	g.queueBehind(ctx, g.lastStarted.Load())
	g.job.mu.Lock()
	defer g.job.mu.Unlock()
	if g.closed != nil {
		return nil, g.closed
	}
	if g.agreeing != "" || g.reforming && !offer.Reform {
		return nil, fmt.Errorf("group: rank %d is in the middle of Agree or Reform", g.rank)
	}
	if g.agreeing = "Agree"; name != "" {
		g.agreeing = name
		if err := g.reserveNext(); err != nil {
			g.failMismatch("rank %d: %v", g.rank, err)
			g.agreeing = ""
			return nil, err
		}
		offer.Inbox = uint32(g.nextInbox)
	}
	defer func() { g.agreeing = "" }()
	if !g.stopped && g.turn.caller == nil {
		g.record(&signature{Kind: agreement, For: name}) // for a rank that waits in another collective to ask about
	}
	for {
		if d := g.roster.Last(); d != nil && d.Reform && offer.Reform {
			return d, g.checkSurvival(d)
		}
		// An earlier call that gave up has left its offer standing, in a round that is not this one's.
		own := !g.roster.Offering()
		d, err := g.awaitRound(ctx, offer)
		if err != nil || own && !offer.Reform {
			return d, err
		}
	}
}

func (g *Group) reserveNext() (err error) {
	if g.nextInbox == 0 {
		g.nextInbox, err = g.job.inboxes.reserve()
	}
	return err
}

// awaitRound releases the job's mutex while it waits.
func (g *Group) awaitRound(ctx context.Context, offer roster.Offer) (*roster.Decision, error) {
	round := g.roster.Round()
	g.roster.Propose(offer)
	for g.settle(); g.roster.Round() == round; {
		switch survivors, quorum := g.roster.Survivors(); {
		case g.closed != nil || g.roster.Excluded():
			return nil, g.explain(nil)
		case survivors < quorum:
			return nil, fmt.Errorf("group: %w: %d of %d, where it takes %d, without %s",
				ErrNoQuorum, survivors, g.Size(), quorum, nameRanks(g.gone()))
		case ctx.Err() != nil && !g.stopped:
			g.giveUp(ctx.Err(), g.roster.Awaited())
			return nil, g.explain(ctx.Err())
		case ctx.Err() != nil:
			return nil, &AbsentError{g.roster.Awaited(), fmt.Sprintf("rank %d gave up on %s: %v", g.rank, g.agreeing, ctx.Err()), ctx.Err()}
		}
		g.job.mu.Unlock()
		select {
		case <-g.changed:
		case <-ctx.Done():
		}
		g.job.mu.Lock()
	}
	if !g.stopped {
		g.finished = g.begun
		g.settle()
	}
	return g.roster.Last(), g.checkSurvival(g.roster.Last())
}

func (g *Group) checkSurvival(d *roster.Decision) error {
	if g.closed != nil || !slices.Contains(d.Survivors, g.rank) {
		return g.explain(nil)
	}
	return nil
}

func (g *Group) gone() []int {
	return g.ranksWhere(g.roster.Gone)
}

func (g *Group) notAmong(sorted []int) []int {
	return g.ranksWhere(func(rank int) bool {
		_, found := slices.BinarySearch(sorted, rank)
		return !found
	})
}

func (g *Group) ranksWhere(holds func(rank int) bool) (ranks []int) {
	for rank := range g.Size() {
		if holds(rank) {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// nextView returns the group of a decision's survivors.
func (g *Group) nextView(d *roster.Decision) view {
	v := view{ID: mix(g.id, d.Round), Epoch: g.epoch + 1}
	for i, rank := range d.Survivors {
		v.Seats = append(v.Seats, seat{g.view.Seats[rank].member, inbox(d.Inboxes[i])})
	}
	return v
}

// succeed puts a new group in g's place.
func (g *Group) succeed(v view, events ...Event) *Group {
	g.job.mu.Lock()
	defer g.job.mu.Unlock()
	if g.closed != nil {
		return g // it was closed meanwhile, so all its calls fail
	}
	for _, e := range events {
		g.line.publish(e)
	}
	g.nextInbox = 0
	next := g.job.open(v, g.line)
	g.retire(errClosed)
	g.job.hostIfFirst(next)
	return next
}
