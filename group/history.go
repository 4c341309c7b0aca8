package group

import (
	"fmt"

	"github.com/weft/weft/group/internal/roster"
)

// remembered returns the signature of a collective, if this rank has begun it and not too long ago.
func (g *Group) remembered(seq uint64) *signature {
	if s := g.history[seq%historyLength]; s.Seq == seq && seq > 0 {
		return &s
	}
	return nil
}

// ask has a rank say what its collective seq is. Ranks that disagree may never send each other anything else.
func (g *Group) ask(rank int, seq uint64) { g.need(rank).post(note{Group: g.id, Ask: seq}, false) }

func (g *Group) compare(rank int, theirs signature) {
	mine := g.remembered(theirs.Seq)
	if mine != nil && *mine != theirs {
		text := fmt.Sprintf("collective %d is %v on rank %d, but %v on rank %d", mine.Seq, mine, g.rank, theirs, rank)
		g.roster.Fail(roster.Failure{After: mine.Seq - 1, Cause: roster.Mismatch, Text: text})
	}
}

// activity is the group's line in `weft inspect`.
func (g *Group) activity() string {
	g.job.mu.Lock()
	defer g.job.mu.Unlock()
	who := fmt.Sprintf("rank %d of %d, epoch %d", g.rank, g.Size(), g.epoch)
	switch {
	case g.agreeing != "":
		return fmt.Sprintf("%s: in %s, waiting for %s", who, g.agreeing, nameRanks(g.roster.Awaited()))
	case g.stopped:
		return fmt.Sprintf("%s: %v", who, g.explain(nil))
	case g.turn.caller != nil && g.turn.slept && len(g.turn.awaited) > 0:
		return fmt.Sprintf("%s: in collective %d, %v, waiting for %s", who, g.begun, g.current(), nameRanks(g.turn.awaited))
	case g.turn.caller != nil:
		return fmt.Sprintf("%s: in collective %d, %v", who, g.begun, g.current())
	case g.begun > 0:
		return fmt.Sprintf("%s: after collective %d, %v", who, g.begun, g.current())
	}
	return who + ": before its first collective"
}
