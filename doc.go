// Package weft moves tagged messages between Go processes, over shared memory on one host and
// TCP or RDMA between hosts.
//
// A [Worker] listens and dials. Each connection is an [Endpoint], on which either side sends
// messages of any size, each with a [Tag]. A receive names the tags that it wants, from one
// peer or from any, and gets the oldest message that matches.
//
// There is no progress call: messages move while the program computes. Nothing is dropped: a
// slow receiver makes its sender wait. Every call that can wait takes a context, and ends with
// an error if its peer dies. When a call returns or a [Request] ends, in any way, its buffer is
// the caller's alone. Everything is safe for concurrent use.
package weft
