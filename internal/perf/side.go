package perf

import "github.com/weft/weft"

// side is what either half of a test works with.
type side struct {
	worker *weft.Worker
	peer   *weft.Endpoint
	payloads
}

// batchLoop runs so many iterations of one half of a test.
type batchLoop func(count int) error
