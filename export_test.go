package weft

import (
	"github.com/weft/weft/actors/endpoint/link"
	"github.com/weft/weft/internal/message"
)

// Intercept has hook called by each endpoint's actor, before that handles a message.
func Intercept(hook func(*Endpoint, message.ToEndpoint)) Option {
	return workerOption(func(o *workerOptions) {
		o.intercept = func(l *link.Link, m message.ToEndpoint) { hook((*Endpoint)(l), m) }
	})
}
