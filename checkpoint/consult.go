package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/checkpoint/internal/memory"
	"github.com/weft/weft/group"
)

// consult gives rank 0 each rank's data, and all ranks its decision, if decide is not nil.
// If ranks have failed, all get the lowest one's failure instead. That leaves the group in step.
func consult(ctx context.Context, g *group.Group, data []byte, failure error, decide func(ranks [][]byte) ([]byte, error)) ([]byte, error) {
	if failure != nil {
		failure = fmt.Errorf("rank %d: %w", g.Rank(), failure)
	}
	said, err := group.GatherBytes(ctx, g, pack(data, failure), 0)
	if err != nil {
		return nil, err
	}
	var decision []byte
	if g.Rank() == 0 {
		for rank := 0; rank < len(said) && failure == nil; rank++ {
			said[rank], failure = unpack(said[rank], nil)
		}
		if failure == nil && decide != nil {
			decision, failure = decide(said)
		}
	}
	decision, err = announce(ctx, g, decision, failure)
	return decision, withOwn(err, failure)
}

// withOwn adds a failure of this rank's memory to a lower rank's that hides it, since only this
// rank can do something about its device. Other failures stay hidden: their kinds steer a restore,
// so all ranks must see the same.
func withOwn(told, mine error) error {
	if _, ok := errors.AsType[*memory.Error](mine); !ok || errors.Is(told, mine) {
		return told
	}
	return errors.Join(told, mine)
}

// announce gives all ranks rank 0's data or failure.
func announce(ctx context.Context, g *group.Group, data []byte, failure error) ([]byte, error) {
	message, err := group.BroadcastBytes(ctx, g, pack(data, failure), 0)
	if err != nil {
		return nil, err
	}
	return unpack(message, failure)
}

// A message's first byte says what follows: data, or the text of an error of some kind.
const (
	isData = iota
	isOtherError
	isKnownError // plus its index in kinds
)

var kinds = []error{ErrNotFound, ErrDamaged, ErrNewer, ErrMismatch}

func pack(data []byte, failure error) []byte {
	if failure == nil {
		return append([]byte{isData}, data...)
	}
	kind := slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(failure, kind) })
	return append([]byte{byte(isKnownError + kind)}, failure.Error()...)
}

// unpack returns mine, with all that it wraps, if that is what the message tells of.
func unpack(message []byte, mine error) ([]byte, error) {
	if len(message) == 0 || int(message[0]) >= isKnownError+len(kinds) {
		return nil, errors.New("a rank is in another collective")
	}
	switch kind, rest := message[0], message[1:]; {
	case kind == isData:
		return rest, nil
	case mine != nil && mine.Error() == string(rest):
		return nil, mine
	case kind == isOtherError:
		return nil, errors.New(string(rest))
	default:
		return nil, &reportedError{string(rest), kinds[kind-isKnownError]}
	}
}

// reportedError is another rank's.
type reportedError struct {
	text string
	kind error
}

func (e *reportedError) Error() string { return e.text }
func (e *reportedError) Unwrap() error { return e.kind }
