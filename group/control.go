package group

import (
	"time"

	"github.com/weft/weft/group/internal/roster"
)

// note is what one rank tells another about a group, beside the data of its collectives.
type note struct {
	Group  uint64          `json:"group"`
	Roster *roster.Message `json:"roster,omitempty"`
	Ask    uint64          `json:"ask,omitempty"`   // what is your collective of this number?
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
	if n.Roster != nil {
		g.roster.Receive(from, *n.Roster)
	}
	if n.Doing != nil {
		g.compare(from, *n.Doing)
	}
	if g.turn.caller != nil && g.agreeing == "" {
		g.roster.Check(g.begun)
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
		g.peers[envelope.To].post(n, envelope.Courtesy)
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
	for _, rank := range g.roster.Lost() {
		if !g.reported[rank] {
			g.reported[rank] = true
			g.line.publish(Event{Kind: Lost, Rank: rank, Epoch: g.epoch})
		}
	}
	g.stop()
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
		g.roster.Lose(rank, p.err.Error())
		g.settle()
	}
}
