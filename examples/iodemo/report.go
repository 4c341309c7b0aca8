package main

import "fmt"

// order is what a driver tells a node. Each replaces the one before.
type order struct {
	Number   int
	Servers  []string // to be a client of; "" for one that is down
	Measure  bool     // report usage whenever no session is open
	CloseOne *uint64  // close the endpoint that this number picks
}

// report is what a node tells its driver. One field is set.
type report struct {
	Listening string    `json:",omitempty"`
	Transport string    `json:",omitempty"` // by a client, of a new connection
	Opened    sessionID `json:",omitempty"` // by a server, before its client may send
	Flushed   *mark     `json:",omitempty"` // by a client: a Flush has covered this many requests
	Ended     *mark     `json:",omitempty"` // by a server: it has received this many, and no more can be
	Status    *status   `json:",omitempty"`
}

type mark struct {
	Session  sessionID
	Requests uint64
	Dropped  bool // the server closed the endpoint itself, which drops what had arrived
}

type status struct {
	Order   int // the last that was obeyed
	Open    int // sessions and dials
	Working int // servers with which a round has succeeded since that order
	Counts  counts
	Usage   *usage
}

type counts struct{ Sessions, Losses, Messages, Actives, Puts, Bytes uint64 }

func (c *counts) add(d counts) {
	c.Sessions += d.Sessions
	c.Losses += d.Losses
	c.Messages += d.Messages
	c.Actives += d.Actives
	c.Puts += d.Puts
	c.Bytes += d.Bytes
}

func (c counts) String() string {
	return fmt.Sprintf("%d connections made, %d lost; verified %d tagged messages, %d active messages and %d puts with their gets, %d MiB in all",
		c.Sessions, c.Losses, c.Messages, c.Actives, c.Puts, c.Bytes>>20)
}
