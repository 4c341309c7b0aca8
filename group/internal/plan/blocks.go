package plan

// Blocks cuts an array into one block for each rank, in their order.
type Blocks struct {
	Each   int   // the length of every block, unless
	Starts []int // these say where each starts, and the last ends
}

// Start returns where a rank's block starts.
func (b Blocks) Start(rank int) int {
	if b.Starts == nil {
		return rank * b.Each
	}
	return b.Starts[rank]
}

// Len returns the length of a rank's block.
func (b Blocks) Len(rank int) int { return b.Start(rank+1) - b.Start(rank) }

// Total returns the length of the array.
func (b Blocks) Total(ranks int) int { return b.Start(ranks) }

func (b Blocks) of(area Area, rank int) Span { return Span{area, b.Start(rank), b.Len(rank)} }

func (b Blocks) longest(ranks int) (n int) {
	for rank := range ranks {
		n = max(n, b.Len(rank))
	}
	return n
}
