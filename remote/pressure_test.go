package remote_test

import (
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/weft/weft/internal/wefttest"
	"github.com/weft/weft/remote"
)

const mailbox, mailboxFlag = 100, "-mailbox=100"

// countOnceThereIsRoom is count for a node whose sends do not wait.
func (n *node) countOnceThereIsRoom(pid *actor.PID) (count int) {
	wefttest.Until(func() bool {
		answer, err := n.RequestFuture(pid, new(emptypb.Empty), forever).Result()
		if err == nil {
			count = int(answer.(*wrapperspb.Int64Value).Value)
		}
		return err == nil
	})
	return count
}

func TestASlowActorHoldsUpItsSendersAndNobodyElse(t *testing.T) {
	everyRow.Run(t, func(t *testing.T) {
		here, there := startNode(t), startPeer(t, mailboxFlag)
		flooding := wefttest.Go(func() error {
			flood(here, there.at("slow"), floodSize, floodPayload)
			return nil
		})
		wefttest.Until(func() bool { return here.count(t, there.at("gate")) > mailbox })
		wefttest.Waits(t, flooding)
		require.LessOrEqual(t, here.count(t, there.at("gate")), mailbox+1+inFlight)

		here.Send(there.at("gate"), text("open"))
		<-flooding
		require.Equal(t, floodSize, here.count(t, there.at("slow")))
		require.Empty(t, here.deadLetters)
	})
}

func TestASlowActorYieldsDeadLettersIfAsked(t *testing.T) {
	everyRow.Run(t, func(t *testing.T) {
		here, there := startNode(t, remote.WithBackPressure(0)), startPeer(t, mailboxFlag)
		flood(here, there.at("slow"), floodSize, floodPayload)
		accepted := floodSize - len(here.deadLetters)
		require.LessOrEqual(t, accepted, mailbox+1+inFlight)
		require.Contains(t, here.log.String(), "fallen behind")

		startNode(t).Send(there.at("gate"), text("open"))
		require.Equal(t, accepted, here.countOnceThereIsRoom(there.at("slow")))
	})
}

func TestAMailboxIsBoundedInBytesToo(t *testing.T) {
	wefttest.Guard(t)
	here, there := startNode(t, remote.WithBackPressure(0)), startPeer(t)
	for range 40 {
		flood(here, there.at("slow"), 1, 4<<20)
		here.countOnceThereIsRoom(there.at("gate"))
	}
	require.InDelta(t, 64/4, here.countOnceThereIsRoom(there.at("gate")), 3)
}

func TestStopReachesASlowActorAndFreesItsSenders(t *testing.T) {
	wefttest.Guard(t)
	here, there := startNode(t), startPeer(t, mailboxFlag)
	flooding := wefttest.Go(func() error {
		flood(here, there.at("slow"), floodSize, floodPayload)
		return nil
	})
	wefttest.Until(func() bool { return here.count(t, there.at("gate")) > mailbox })
	here.watch(there.at("slow"))
	here.Stop(there.at("slow"))
	here.Send(there.at("gate"), text("open"))
	here.seesTerminated(t, there.at("slow"), actor.TerminatedReason_Stopped)
	<-flooding
}

func TestNodesThatFloodEachOtherLoseNothing(t *testing.T) {
	everyRow.Run(t, func(t *testing.T) {
		here, there := startNode(t, remote.WithEndpointManagerQueueSize(mailbox)), startPeer(t, mailboxFlag)
		here.populate()
		theirs := here.RequestFuture(there.at("flooder"), here.at("counter"), forever)
		ours := here.RequestFuture(here.at("flooder"), there.at("counter"), forever)
		require.NoError(t, theirs.Wait())
		require.NoError(t, ours.Wait())
		require.Equal(t, floodSize, here.count(t, here.at("counter")))
		require.Equal(t, floodSize, here.count(t, there.at("counter")))
	})
}

func TestActorsThatFloodEachOtherRunOutOfPatience(t *testing.T) {
	everyRow.Auto().Run(t, func(t *testing.T) {
		here := startNode(t, remote.WithEndpointManagerQueueSize(mailbox), remote.WithBackPressure(100*time.Millisecond))
		there := startPeer(t, mailboxFlag)
		here.asActor(func(ctx actor.Context) { // whose mailbox fills with echoes, while it is busy sending
			for range 2 * floodSize {
				ctx.Request(there.at("echo"), wrapperspb.Bytes(make([]byte, floodPayload)))
			}
		})
		require.NotEmpty(t, here.deadLetters)
	})
}

func TestNodesThatFloodEachOthersDeadActorsGoOn(t *testing.T) {
	wefttest.Guard(t)
	a, b := startNode(t), startNode(t)
	a.named("sink", func(actor.Context) {})
	b.named("sink", func(actor.Context) {})
	ask := func(from, to *node) <-chan error {
		return wefttest.Go(func() error {
			for range floodSize {
				from.RequestWithCustomSender(to.at("nobody"), wrapperspb.Bytes(make([]byte, floodPayload)), from.at("sink"))
			}
			return from.RequestFuture(to.at("sink"), new(actor.Touch), forever).Wait()
		})
	}
	fromA, fromB := ask(a, b), ask(b, a)
	require.NoError(t, <-fromA)
	require.NoError(t, <-fromB)
}
