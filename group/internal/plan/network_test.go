package plan_test

import (
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/group/internal/plan"
)

// network runs one schedule on every rank. No send ends before its receive begins, and each takes one step.
type network struct {
	t         *testing.T
	nodes     []*node
	ready     []*node
	operation func(a, b uint32) uint32
	crossings int // messages between hosts
}

type node struct {
	plan.Run
	*network
	areas  [4][]uint32
	resume func() (struct{}, bool)
	pause  func(struct{}) bool
	ended  bool

	to, from      int // of the exchange under way, each until it has happened
	outgoing      []uint32
	incoming      []uint32
	began, clock  int
	peers         map[int]bool
	elementsMoved int
}

func newNetwork(t *testing.T, hostOf []int, run plan.Run) *network {
	n := &network{t: t}
	run.Topology = plan.NewTopology(hostOf)
	boards := map[int][]uint32{}
	for rank, host := range hostOf {
		one := &node{Run: run, network: n, to: plan.Nobody, from: plan.Nobody, peers: map[int]bool{}}
		one.Machine, one.Rank = one, rank
		if boards[host] == nil && run.HasBoard {
			boards[host] = make([]uint32, one.BoardLen())
		}
		one.areas[plan.Board], n.nodes = boards[host], append(n.nodes, one)
	}
	return n
}

func (n *network) run(schedule func(*plan.Run)) {
	for _, one := range n.nodes {
		var stop func()
		one.resume, stop = iter.Pull(func(pause func(struct{}) bool) {
			one.pause = pause
			schedule(&one.Run)
			one.ended = true
		})
		defer stop()
	}
	for n.ready = slices.Clone(n.nodes); len(n.ready) > 0; {
		next := n.ready[0]
		n.ready = n.ready[1:]
		next.resume()
	}
	for _, one := range n.nodes {
		require.True(n.t, one.ended, "rank %d waits for ever, to send to %d and receive from %d", one.Rank, one.to, one.from)
	}
}

// most returns the steps that the slowest rank took, and the peers that the busiest had.
func (n *network) most() (steps, peers int) {
	for _, one := range n.nodes {
		steps, peers = max(steps, one.clock), max(peers, len(one.peers))
	}
	return steps, peers
}

func (n *node) memory(s plan.Span) []uint32 {
	if s.Len > n.Piece || s.Area == plan.Scratch && s.At+s.Len > plan.ScratchPieces*n.Piece {
		n.t.Errorf("rank %d uses %+v, where a piece is %d", n.Rank, s, n.Piece)
	}
	if s.Area == plan.Scratch && n.areas[s.Area] == nil {
		n.areas[s.Area] = make([]uint32, plan.ScratchPieces*n.Piece)
	}
	if s.Len == 0 {
		return nil
	}
	return n.areas[s.Area][s.At : s.At+s.Len : len(n.areas[s.Area])]
}

func (n *node) target(s plan.Span) []uint32 {
	if s.Area == plan.Source && s.Len > 0 {
		n.t.Errorf("rank %d writes to its source", n.Rank)
	}
	return n.memory(s)
}

func (n *node) Exchange(to int, send plan.Span, from int, recv plan.Span) {
	n.to, n.from, n.began = to, from, n.clock
	if to != plan.Nobody {
		n.outgoing = append(n.outgoing[:0], n.memory(send)...)
	}
	if from != plan.Nobody {
		n.incoming = n.target(recv)
	}
	if to != plan.Nobody {
		n.transfer(n, n.nodes[to], n.nodes[to])
	}
	if from != plan.Nobody {
		n.transfer(n.nodes[from], n, n.nodes[from])
	}
	if n.to != plan.Nobody || n.from != plan.Nobody {
		n.pause(struct{}{})
	}
}

func (n *network) transfer(sender, receiver, waiting *node) {
	if sender.to != receiver.Rank || receiver.from != sender.Rank {
		return
	}
	if len(sender.outgoing) != len(receiver.incoming) {
		n.t.Errorf("rank %d sends %d elements to rank %d, which expects %d", sender.Rank, len(sender.outgoing), receiver.Rank, len(receiver.incoming))
	}
	sender.elementsMoved += copy(receiver.incoming, sender.outgoing)
	step := max(sender.began, receiver.began) + 1
	sender.clock, receiver.clock = max(sender.clock, step), max(receiver.clock, step)
	sender.to, receiver.from = plan.Nobody, plan.Nobody
	sender.peers[receiver.Rank], receiver.peers[sender.Rank] = true, true
	if sender.Topology.Host(sender.Rank) != sender.Topology.Host(receiver.Rank) {
		n.crossings++
	}
	if waiting.to == plan.Nobody && waiting.from == plan.Nobody {
		n.ready = append(n.ready, waiting)
	}
}

func (n *node) Reduce(dst, a, b plan.Span) {
	result, left, right := n.target(dst), n.memory(a), n.memory(b)
	for i := range result {
		result[i] = n.operation(left[i], right[i])
	}
}

func (n *node) Copy(dst, src plan.Span) { copy(n.target(dst), n.memory(src)) }
