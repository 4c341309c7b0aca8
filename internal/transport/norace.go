//go:build !race

package transport

// Writing tells the race detector, if there is one, that bytes are about to leave by a way that it cannot see.
func Writing() {}

// HasRead is the reader's counterpart of [Writing].
func HasRead() {}
