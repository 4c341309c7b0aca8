package rpc

import "context"

const healthMethod = "weft.rpc.Health"

// SetHealth sets what [Client.Health] returns from now on. At first that is nil.
func (s *Server) SetHealth(err error) { s.health.Store(&err) }

func (s *Server) handleHealth() {
	s.SetHealth(nil)
	m := unary(s, healthMethod, func(context.Context, []byte) ([]byte, error) { return nil, *s.health.Load() }, nil)
	m.unbounded = true
	s.add(m)
}

// Health asks a server for the error that it has set with [Server.SetHealth]. One that runs all
// the handlers it may still answers.
func (c *Client) Health(ctx context.Context, opts ...CallOption) error {
	_, err := Call[[]byte](ctx, c, healthMethod, []byte(nil), opts...)
	return err
}
