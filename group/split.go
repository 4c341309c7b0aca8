package group

import (
	"cmp"
	"context"
	"slices"
)

// Split returns the group of the ranks that give the same color, in the order of their keys and then
// of their ranks. A negative color gives nil. It is a collective. The new group has an order of collectives
// of its own, fails and reforms by itself, and must be closed too.
func (g *Group) Split(ctx context.Context, color, key int) (*Group, error) {
	const fields = 3
	var mine inbox
	if color >= 0 {
		var err error
		if mine, err = g.job.inboxes.reserve(); err != nil {
			return nil, g.reject("rank %d cannot Split: %v", g.rank, err)
		}
	}
	all := make([]int64, fields*g.Size())
	if err := step(ctx, g, "Split", allGather, all, []int64{int64(color), int64(key), int64(mine)}, 0); err != nil || color < 0 {
		g.job.inboxes.release(mine)
		return nil, err
	}
	ranks := g.ranksWhere(func(rank int) bool { return all[fields*rank] == int64(color) })
	slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(all[fields*a+1], all[fields*b+1]) })

	g.job.mu.Lock()
	defer g.job.mu.Unlock()
	v := view{ID: mix(mix(^g.id, g.begun), uint64(color)), Epoch: g.epoch}
	for _, rank := range ranks {
		v.Seats = append(v.Seats, seat{g.view.Seats[rank].member, inbox(all[fields*rank+2])})
	}
	return g.job.open(v, &line{origin: g.line.origin}), nil
}
