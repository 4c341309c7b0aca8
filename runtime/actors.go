package runtime

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// A system is slow to make and needs no goroutine, so a process's workers share it for good.
var system = sync.OnceValue(func() *actor.ActorSystem {
	s := actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
		// A dead letter leaves a goroutine behind for this long.
		actor.WithDeadLetterThrottleInterval(time.Millisecond))
	shrink(s.ProcessRegistry)
	return s
})

// shrink leaves an unused registry 32 of its 32,768 maps. Each keeps a table from its first entry on,
// so the heap would otherwise creep by 9 MiB as endpoints come and go.
func shrink(registry *actor.ProcessRegistryValue) {
	all := registry.LocalPIDs.LocalPIDs
	for _, bucket := range all[1:] {
		if !bucket.IsEmpty() {
			all[0].MSet(bucket.Items())
		}
	}
	registry.LocalPIDs.LocalPIDs = slices.Clone(all[:1])
}

// stopOnPanic is the supervision of every weft actor: its state is lost, so a restart could
// only leave its users waiting.
var stopOnPanic = actor.NewOneForOneStrategy(0, 0, func(any) actor.Directive { return actor.StopDirective })

// Address is where an actor takes messages of type M.
type Address[M any] struct{ pid *actor.PID }

// Tell queues m for the actor and never waits. A stopped actor's messages are dropped.
func (a Address[M]) Tell(m M) { system().Root.Send(a.pid, m) }

// ID names the actor as its supervisor sees it.
func (a Address[M]) ID() string { return a.pid.Id }

// Self returns the address of the actor that ctx belongs to.
func Self[M any](ctx actor.Context) Address[M] { return Address[M]{ctx.Self()} }

// SpawnRoot starts an actor with no parent. A panic stops it, and its children.
func SpawnRoot[M any](a actor.Actor) Address[M] {
	return Address[M]{actor.NewRootContext(system(), nil).WithGuardian(stopOnPanic).Spawn(props(a))}
}

// Spawn starts a child of the actor that ctx belongs to.
func Spawn[M any](ctx actor.Context, a actor.Actor) Address[M] {
	return Address[M]{ctx.Spawn(props(a))}
}

func props(a actor.Actor) *actor.Props {
	return actor.PropsFromProducer(func() actor.Actor { return a }, actor.WithSupervisor(stopOnPanic))
}
