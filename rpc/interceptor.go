package rpc

import (
	"context"

	"github.com/weft/weft"
)

// Metadata is what a call carries beside its request: with the method's name, up to 64 KiB.
type Metadata map[string]string

// Info describes a call.
type Info struct {
	Method   string
	Stream   bool
	Metadata Metadata // nil at a server if there is none; a client's interceptors may change it
	// Peer is the caller at a server, where Peer.Identity has its address, client id and
	// certificates. At a client it is the server, once the call has been sent.
	Peer *weft.Endpoint
}

type infoKey struct{}

// InfoOf describes the call that a handler's context belongs to. For any other it is the zero value.
func InfoOf(ctx context.Context) Info {
	if info, ok := ctx.Value(infoKey{}).(*Info); ok {
		return *info
	}
	return Info{}
}

// Interceptor runs around each call, or the whole of a stream. It goes on by calling next, and
// returns the call's outcome. A server's is not run for a method that does not exist, and runs
// before the request is decoded. A client's may call next again to repeat a call, but not a stream.
type Interceptor func(ctx context.Context, call *Info, next func(context.Context) error) error

func intercept(ctx context.Context, chain []Interceptor, call *Info, last func(context.Context) error) error {
	if len(chain) == 0 {
		return last(ctx)
	}
	return chain[0](ctx, call, func(ctx context.Context) error { return intercept(ctx, chain[1:], call, last) })
}
