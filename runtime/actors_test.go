package runtime

import (
	goruntime "runtime"
	"testing"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/stretchr/testify/require"
)

func TestActorsThatHaveStoppedLeaveNoHeap(t *testing.T) {
	registry := system().ProcessRegistry
	heap := func() int {
		var stats goruntime.MemStats
		goruntime.GC()
		goruntime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	for range 20_000 {
		pid, _ := registry.Add(&actor.ActorProcess{}, registry.NextId())
		registry.Remove(pid)
	}
	require.Less(t, heap()-before, 256<<10)
}
