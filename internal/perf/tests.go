// Package perf measures weft between two processes, through its public API alone.
//
// A client asks a server for one row at a time: a test and a message size. Both then run their
// half of the test, in batches whose length the client chooses.
package perf

import (
	"context"
	"fmt"
	"strings"
)

// MaxSize is the largest message that a client may ask for. Each side holds twice as much.
const MaxSize = 1 << 30

// Test is one kind of measurement.
type Test struct {
	Name    string
	Help    string
	Sizes   []int // measured when the user names none
	Default bool  // measured when the user names no test

	maxSize int // if lower than MaxSize

	// Each half sets up what it needs, and then hands its loop to eachBatch.
	lead   func(context.Context, *leader) error
	follow func(context.Context, *follower) error
}

// Tests lists every test, in the order shown to users.
var Tests = []Test{
	{
		Name: "tag_lat", Help: "one-way time of a ping-pong with blocking Send and Recv",
		Sizes: []int{8, 1 << 10, 8 << 10, 64 << 10, 1 << 20}, Default: true,
		lead: pingTags, follow: pongTags,
	},
	{
		Name: "tag_rate", Help: "messages a second, until the receiver has them all",
		Sizes: []int{8, 64, 1 << 10}, Default: true,
		lead: sendStream, follow: receiveStream,
	},
	{
		Name: "tag_bw", Help: "bytes a second, until the receiver has them all",
		Sizes: []int{8 << 10, 64 << 10, 1 << 20, 16 << 20}, Default: true,
		lead: sendStream, follow: receiveStream,
	},
	{
		Name: "sub_lat", Help: "as tag_lat, but receivers select on a subscription's channel",
		Sizes: []int{8},
		lead:  pingSubscription, follow: pongSubscription,
	},
	{
		Name: "done_lat", Help: "as tag_lat, but receivers select on a request's Done channel",
		Sizes: []int{8},
		lead:  pingDone, follow: pongDone,
	},
	{
		Name: "burst_tail", Help: "delay of a burst's last message while its sender computes; one host only, as it compares clocks",
		Sizes: []int{8}, maxSize: 8 << 10,
		lead: sendBursts, follow: receiveBursts,
	},
}

// Find returns the test with this name, in any letter case.
func Find(name string) (Test, error) {
	var names []string
	for _, test := range Tests {
		if strings.EqualFold(strings.TrimSpace(name), test.Name) {
			return test, nil
		}
		names = append(names, test.Name)
	}
	return Test{}, fmt.Errorf("unknown test %q; choose from %s", name, strings.Join(names, ", "))
}

// CheckSize says why the test cannot run with messages of this size, if so.
func (t Test) CheckSize(size int) error {
	limit := MaxSize
	if t.maxSize > 0 {
		limit = t.maxSize
	}
	if size < 0 || size > limit {
		return fmt.Errorf("%s takes sizes from 0 to %s, not %s", t.Name, FormatSize(limit), FormatSize(size))
	}
	return nil
}
