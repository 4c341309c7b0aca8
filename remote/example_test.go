package remote_test

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/weft/weft/remote"
)

func Example() {
	quiet := actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) })
	greeter := actor.PropsFromFunc(func(ctx actor.Context) {
		if name, ok := ctx.Message().(*wrapperspb.StringValue); ok {
			ctx.Respond(wrapperspb.String("hello, " + name.Value))
		}
	})

	serverSystem := actor.NewActorSystem(quiet)
	server := remote.NewRemote(serverSystem, remote.Configure("127.0.0.1", 0, remote.WithKinds(remote.NewKind("greeter", greeter))))
	server.Start()
	defer server.Shutdown(true)

	system := actor.NewActorSystem(quiet)
	client := remote.NewRemote(system, remote.Configure("127.0.0.1", 0))
	client.Start()
	defer client.Shutdown(true)

	spawned, err := client.Spawn(serverSystem.Address(), "greeter", time.Minute)
	if err != nil {
		panic(err)
	}
	answer, err := system.Root.RequestFuture(spawned.Pid, wrapperspb.String("weft"), time.Minute).Result()
	if err != nil {
		panic(err)
	}
	fmt.Println(answer.(*wrapperspb.StringValue).Value)
	// Output: hello, weft
}
