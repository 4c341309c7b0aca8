// Package plan holds the schedules of the collectives: who sends what to whom, and in which order.
// A schedule moves no data itself, but drives a Machine, so the same code runs a job and a simulation.
//
// Every schedule works for any number of ranks, and never counts on a send ending before its receive begins.
// All lengths are in elements.
package plan

// Nobody is the peer of the half of an exchange that does not happen.
const Nobody = -1

// Area is one of a rank's memories.
type Area uint8

// Source is only read. It may be the same memory as Result, or as the rank's own block of it.
const (
	Source Area = iota
	Result
	Scratch
	Board // which the ranks of a host share
)

// ScratchPieces is the most pieces of Scratch that a schedule uses.
const ScratchPieces = 2

// Span is a run of elements.
type Span struct {
	Area    Area
	At, Len int
}

// cut returns up to n elements from at on.
func (s Span) cut(at, n int) Span {
	at = min(at, s.Len)
	return Span{s.Area, s.At + at, min(n, s.Len-at)}
}

// Machine carries out one rank's steps, one after another. No span is longer than a piece.
type Machine interface {
	// Exchange sends and receives at once. The two spans may be the same memory.
	Exchange(to int, send Span, from int, recv Span)
	// Reduce sets dst to a op b.
	Reduce(dst, a, b Span)
	Copy(dst, src Span)
}

// Run is one rank's part in a collective. It can be used again, and then allocates nothing.
type Run struct {
	Machine  Machine
	Topology *Topology
	Rank     int

	// All ranks must agree on these.
	Piece    int // the longest message
	Slice    int // of a board: what a rank adds at a time, at most a piece
	HasBoard bool
	Small    int  // up to this length a message costs about the same as an empty one
	Ordered  bool // the operation does not commute, so its operands keep the order of their ranks

	half     int // of the board, that is next
	branches []branch
	starts   []int
}

func (r *Run) incoming(n int) Span { return Span{Scratch, 0, n} }
func (r *Run) partial(n int) Span  { return Span{Scratch, r.Piece, n} }

func (r *Run) send(to int, s Span)   { r.move(to, s, Nobody, Span{}) }
func (r *Run) recv(from int, s Span) { r.move(Nobody, Span{}, from, s) }

// move is an exchange of any length. An empty span is one empty message.
func (r *Run) move(to int, send Span, from int, recv Span) {
	for at := 0; to != Nobody || from != Nobody; at += r.Piece {
		r.Machine.Exchange(to, send.cut(at, r.Piece), from, recv.cut(at, r.Piece))
		to, from = r.unlessLast(to, send, at), r.unlessLast(from, recv, at)
	}
}

// combine is a move whose incoming elements are reduced with mine, into out.
func (r *Run) combine(to int, send Span, from int, mine, out Span, mineFirst bool) {
	for at := 0; to != Nobody || from != Nobody; at += r.Piece {
		own := mine.cut(at, r.Piece)
		r.Machine.Exchange(to, send.cut(at, r.Piece), from, r.incoming(own.Len))
		if from != Nobody {
			r.absorb(out.cut(at, r.Piece), own, mineFirst)
		}
		to, from = r.unlessLast(to, send, at), r.unlessLast(from, mine, at)
	}
}

// absorb reduces the piece that has just come in.
func (r *Run) absorb(out, mine Span, mineFirst bool) {
	if mineFirst {
		r.Machine.Reduce(out, mine, r.incoming(mine.Len))
	} else {
		r.Machine.Reduce(out, r.incoming(mine.Len), mine)
	}
}

func (r *Run) unlessLast(peer int, s Span, at int) int {
	if at+r.Piece >= s.Len {
		return Nobody
	}
	return peer
}

func (r *Run) copy(dst, src Span) {
	for at := 0; at < src.Len && dst != src; at += r.Piece {
		r.Machine.Copy(dst.cut(at, r.Piece), src.cut(at, r.Piece))
	}
}

// pieces returns how many messages n elements take.
func (r *Run) pieces(n int) int { return max((n+r.Piece-1)/r.Piece, 1) }
