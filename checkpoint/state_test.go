package checkpoint_test

import (
	"context"
	"fmt"
	"reflect"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/group"
)

const arrayLen = 1001

// state is a rank's, in which every element tells of the generation, so that a mixture shows.
type state struct {
	generation []int64
	own        []uint16
	slice      []float32
	first      int
}

func stateOf(g *group.Group, generation int) *state { return stateFor(g.Rank(), g.Size(), generation) }

func stateFor(rank, size, generation int) *state {
	s := &state{generation: []int64{int64(generation)}, first: arrayLen * rank / size}
	for i := range 3 * rank { // rank 0's is empty
		s.own = append(s.own, uint16(1000*generation+100*rank+i))
	}
	for i := s.first; i < arrayLen*(rank+1)/size; i++ {
		s.slice = append(s.slice, float32(10000*generation+i))
	}
	return s
}

func (s *state) pieces() []checkpoint.Piece {
	return []checkpoint.Piece{
		checkpoint.Slice("array", s.slice, s.first),
		checkpoint.Own("own", s.own),
		checkpoint.Common("generation", s.generation),
	}
}

// restore returns the generation that this rank gets, and an error unless all its state is of that.
func restore(ctx context.Context, f *checkpoint.Folder, g *group.Group) (*checkpoint.Checkpoint, int, error) {
	got := stateOf(g, 0)
	c, err := f.Restore(ctx, g, got.pieces()...)
	if err != nil {
		return nil, 0, err
	}
	generation := int(got.generation[0])
	want := stateOf(g, generation)
	if g.Rank() >= c.Ranks() {
		want.own = stateOf(g, 0).own
	}
	if !reflect.DeepEqual(want, got) {
		err = fmt.Errorf("restored %v in place of %v", got, want)
	}
	return c, generation, err
}
