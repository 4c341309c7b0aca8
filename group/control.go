package group

import (
	"fmt"
	"time"

	"github.com/weft/weft/group/internal/roster"
)

// note is what one rank tells another about a group, beside the data of its collectives.
type note struct {
	Group  uint64          `json:"group"`
	Roster *roster.Message `json:"roster,omitempty"`
	Ask    uint64          `json:"ask,omitempty"`   // what is your collective of this number?
	Never  bool            `json:"never,omitempty"` // the sender will never open this group, though others count on it
	Doing  *signature      `json:"doing,omitempty"` // the answer, or the last of a rank that leaves
}

// receive takes a note. It runs under the job's mutex, as does all in this file.
func (g *Group) receive(p *peer, n note) {
	from, isMember := g.rankOf[p]
	if !isMember {
		return
	}
	if s := g.remembered(n.Ask); s != nil {
		p.post(note{Group: g.id, Doing: s}, true)
	}
	if n.Ask > g.finished {
		g.roster.Remind(from)
	}
	if n.Never {
		g.roster.Lose(from, fmt.Sprintf("the call that made this group failed on rank %d", from))
	}
	if n.Roster != nil {
		g.roster.Receive(from, *n.Roster)
	}
	if n.Doing != nil {
		g.compare(from, *n.Doing)
	}
	if g.turn.caller != nil && g.agreeing == "" {
		g.roster.Check(g.begun)
	} else if g.hosting {
		g.roster.Check(g.begun + 1)
	}
	g.settle()
}

// settle acts on whatever the roster has come to.
func (g *Group) settle() {
	for _, envelope := range g.roster.Outbox() {
		n := note{Group: g.id, Roster: &envelope.Message}
		if envelope.Kind == roster.Left {
			n.Doing = g.remembered(envelope.Seq)
		}
		g.peers[envelope.To].post(n, envelope.Courtesy || g.closed != nil)
	}
	if g.closed != nil {
		return
	}
	if g.roster.Calling() && g.rollTimer == nil {
		g.rollTimer = time.AfterFunc(rollTime, g.endRoll)
	}
	if nudge(g.changed); g.roster.Failure() == nil || g.finished < g.roster.Failure().After {
		return
	}
	g.scout()
	for _, rank := range g.roster.Lost() {
		if !g.reported[rank] {
			g.reported[rank] = true
			g.line.publish(Event{Kind: Lost, Rank: rank, Epoch: g.epoch})
		}
	}
	g.stop()
}

// scout connects to those who would lead next. If they are lost too, as when a host has gone, their
// timeouts then run side by side.
func (g *Group) scout() {
	leader := g.roster.Leader()
	if leader == g.scouted {
		return
	}
	lostHost := g.Host(g.scouted)
	g.scouted = leader
	for rank := leader + 1; rank < g.rank; rank++ {
		if !g.roster.Gone(rank) && (rank <= 2*leader || g.Host(rank) == lostHost && lostHost != g.Host(g.rank)) {
			g.peers[rank].connect()
		}
	}
}

func (g *Group) endRoll() {
	g.job.mu.Lock()
	defer g.job.mu.Unlock()
	g.rollTimer = nil
	g.roster.EndRoll()
	g.settle()
}

// lose records that a peer's endpoint has ended, or could not be made.
func (g *Group) lose(p *peer) {
	if rank, isMember := g.rankOf[p]; isMember {
		if g.job.quorum > 0 && !g.roster.Gone(rank) && g.job.justWoke() {
			g.roster.RequireMajority()
		}
		g.roster.Lose(rank, p.err.Error())
		g.settle()
	}
}
