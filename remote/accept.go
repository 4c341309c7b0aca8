package remote

import (
	"context"
	"errors"
	"net"
	"net/netip"

	"github.com/weft/weft"
	"github.com/weft/weft/remote/internal/frame"
)

// origin is what a connection shares with the one that its dialler makes in its place.
type origin struct{ system, address, dialled string }

func (r *Remote) admit(_ context.Context, who weft.Identity) error {
	if _, err := frame.ParseHello(who.Data); err != nil {
		return err
	}
	if r.blocked.IsBlocked(who.ClientID) {
		return errors.New("this actor system is on the node's block list")
	}
	return nil
}

func (r *Remote) accept(ctx context.Context) {
	for {
		endpoint, err := r.listener.Accept(ctx)
		if err != nil {
			return
		}
		in := r.newInbound(endpoint)
		r.mu.Lock()
		previous := r.inbounds[in.origin]
		r.inbounds[in.origin] = in
		r.mu.Unlock()
		r.readers.Go(func() {
			if previous != nil { // its messages must not come after those that were sent later
				_ = previous.endpoint.Close()
				<-previous.gone
			}
			in.end(in.serve(ctx))
		})
	}
}

// returnAddress is where to answer a node that calls itself address, and has dialled from from.
// A wildcard such as 0.0.0.0 leads to this host, which is right only if the node is here too.
func returnAddress(address string, from net.Addr) string {
	own, ownErr := netip.ParseAddrPort(address)
	seen, seenErr := netip.ParseAddrPort(from.String())
	if ownErr != nil || seenErr != nil || !own.Addr().IsUnspecified() || seen.Addr().IsLoopback() {
		return address
	}
	return netip.AddrPortFrom(seen.Addr(), own.Port()).String()
}
