package plan

// Up to this many ranks, sending to each of them beats relaying.
const fewPairs = 8

// AllToAll leaves block j of rank i's Source in block i of rank j's Result.
func (r *Run) AllToAll(send, recv Blocks) {
	size, uneven := r.size(), send.Starts != nil
	if !uneven && size > fewPairs && send.Total(size) <= r.Piece && send.Each*fewPairs <= r.Small {
		r.relay(send)
		return
	}
	// Partners swap their blocks for each other, so the two arrays may be one.
	for step := range size {
		partner := wrap(step-r.Rank, size)
		out, in := send.of(Source, partner), recv.of(Result, partner)
		if partner == r.Rank {
			r.copy(in, out)
			continue
		}
		r.move(partner, out, partner, in)
		if uneven {
			r.move(r.ifEndsFull(partner, out), Span{}, r.ifEndsFull(partner, in), Span{})
		}
	}
}

// ifEndsFull says who needs an empty message to be sure that a block has ended. Only the two partners know
// its length, and if they differ, some message must not be as long as its receiver expects.
func (r *Run) ifEndsFull(partner int, s Span) int {
	if s.Len > 0 && s.Len%r.Piece == 0 {
		return partner
	}
	return Nobody
}

// relay is Bruck's algorithm: a block that has d ranks to go makes one hop for each bit of d.
func (r *Run) relay(b Blocks) {
	size := r.size()
	going := func(distance int) Span { return Span{Scratch, r.Piece + distance*b.Each, b.Each} }
	packed := func(i int) Span { return Span{Scratch, i * b.Each, b.Each} }
	for distance := range size {
		r.copy(going(distance), b.of(Source, wrap(r.Rank+distance, size)))
	}
	for bit := 1; bit < size; bit *= 2 {
		count := 0
		for distance := bit; distance < size; distance, count = (distance+1)|bit, count+1 {
			r.copy(packed(count), going(distance))
		}
		parcel := r.incoming(count * b.Each)
		r.move(wrap(r.Rank+bit, size), parcel, wrap(r.Rank-bit, size), parcel)
		for distance, i := bit, 0; distance < size; distance, i = (distance+1)|bit, i+1 {
			r.copy(going(distance), packed(i))
		}
	}
	for distance := range size {
		r.copy(b.of(Result, wrap(r.Rank-distance, size)), going(distance))
	}
}
