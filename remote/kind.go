package remote

import (
	"maps"
	"slices"

	"github.com/asynkron/protoactor-go/actor"
)

// Kind is a sort of actor that other nodes can spawn by name.
type Kind struct {
	Kind  string
	Props *actor.Props
}

// NewKind returns a kind for [WithKinds].
func NewKind(kind string, props *actor.Props) *Kind { return &Kind{Kind: kind, Props: props} }

// Register lets other nodes spawn kind here. It may be called at any time.
func (r *Remote) Register(kind string, props *actor.Props) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kinds[kind] = props
}

// GetKnownKinds returns the names of this node's kinds, sorted.
func (r *Remote) GetKnownKinds() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.kinds))
}

func (r *Remote) propsOf(kind string) *actor.Props {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.kinds[kind]
}
