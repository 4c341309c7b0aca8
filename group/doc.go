// Package group makes a job's processes into ranks, which compute together by collectives and windows,
// and go on without those that are lost.
//
//	g, err := group.Join(ctx, worker)
//	defer g.Close()
//	err = group.AllReduce(ctx, g, sums, gradients, group.Sum)
//
// All ranks call a group's collectives in one order, and each calls one at a time. A collective that
// goes wrong on any rank fails the group on all of them, though some may have finished it by then.
// From there [Group.Agree] gives the survivors one answer, and [Group.Reform] a new group.
package group
