package worker

import (
	"fmt"

	"github.com/weft/weft/internal/config"
)

// full says why the worker can take no more endpoints, or "" if it can.
func (s *supervisor) full() string {
	if len(s.endpoints)-s.greeting >= s.config.MaxEndpoints {
		return fmt.Sprintf("the worker has as many endpoints as %s allows, %d", config.MaxEndpoints, s.config.MaxEndpoints)
	}
	if held := s.hub.Memory(); held >= s.config.MaxMemory {
		return fmt.Sprintf("the worker holds %d bytes, and %s is %d; receive or close what its endpoints have left", held, config.MaxMemory, s.config.MaxMemory)
	}
	return ""
}

// greet counts a handshake that a stranger has begun. Past the limit the oldest gives way, since a
// real dialler's is over in a moment.
func (s *supervisor) greet(c *child) {
	s.greetings.Push(&c.greetingNode, c)
	if s.greeting++; s.greeting > s.config.MaxHandshakes {
		oldest := s.greetings.Front()
		s.config.Log.Warn("a handshake gives way to a newer one", "peer", oldest.link.Peer(), string(config.MaxHandshakes), s.config.MaxHandshakes)
		s.greeted(oldest)
		oldest.link.GiveWay()
	}
}

func (s *supervisor) greeted(c *child) {
	if c.greetingNode.Linked() {
		s.greetings.Remove(&c.greetingNode)
		s.greeting--
	}
}
