package observe_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"go.opentelemetry.io/otel/baggage"

	"github.com/weft/weft"
	"github.com/weft/weft/observe"
	"github.com/weft/weft/rpc"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// The page shows what a worker waits for: here, a receive that nothing matches.
func ExampleHandler() {
	worker, err := weft.NewWorker()
	check(err)
	defer worker.Close()
	worker.StartRecv(context.Background(), weft.Exact(42), weft.Bytes(nil))

	mux := http.NewServeMux()
	mux.Handle("/debug/weft", observe.Handler(worker))

	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/debug/weft?format=json", nil))
	var stats weft.Stats
	check(json.NewDecoder(page.Body).Decode(&stats))
	for _, space := range stats.Spaces {
		for _, receive := range space.Receives {
			fmt.Println("waiting for tag", receive.Tag, "in", space.Name)
		}
	}
	// Output: waiting for tag 42 in (default)
}

// The text is that of weft inspect. It has the time in it, so this example states no output.
func ExampleWriteText() {
	worker, err := weft.NewWorker()
	check(err)
	defer worker.Close()

	check(observe.WriteText(os.Stderr, worker.Stats()))
}

func ExampleRegisterMetrics() {
	worker, err := weft.NewWorker()
	check(err)
	defer worker.Close()

	registration, err := observe.RegisterMetrics(worker, nil) // nil is the global MeterProvider
	check(err)
	fmt.Println(registration.Unregister())
	// Output: <nil>
}

// Baggage travels with the trace context, from the caller's context to the handler's.
func ExampleTraceClient() {
	worker, err := weft.NewWorker()
	check(err)
	defer worker.Close()
	listener, err := worker.Listen("127.0.0.1:0")
	check(err)

	server := rpc.NewServer(rpc.WithInterceptors(observe.TraceServer(nil))) // nil is the global TracerProvider
	rpc.Handle(server, "greet", func(ctx context.Context, greeting string) (string, error) {
		return greeting + ", " + baggage.FromContext(ctx).Member("user").Value(), nil
	})
	go server.Serve(listener) //nolint:errcheck // the call would fail
	defer server.Close()

	client := rpc.Dial(worker, listener.Addr().String(), rpc.WithInterceptors(observe.TraceClient(nil)))
	defer client.Close()
	bag, err := baggage.Parse("user=ada")
	check(err)
	fmt.Println(rpc.Call[string](baggage.ContextWithBaggage(context.Background(), bag), client, "greet", "hello"))
	// Output: hello, ada <nil>
}
