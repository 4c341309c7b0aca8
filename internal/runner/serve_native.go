//go:build linux && !weft_portable

package runner

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"time"
)

const (
	requestTime = 10 * time.Second
	joinedPoll  = 20 * time.Millisecond
)

func serve(conn net.Conn, calls chan<- call) {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(requestTime))
	answers := make(chan answer, 1)
	c := call{answers: answers}
	if json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(&c.request) != nil {
		return
	}
	calls <- c
	first, replies := <-answers, json.NewEncoder(conn)
	if replies.Encode(first.reply) == nil && first.started != nil {
		_ = replies.Encode(first.started.awaitJoin()) // the client may have gone
	}
}

func (p *process) awaitJoin() reply {
	for !p.joined() {
		select {
		case <-time.After(joinedPoll):
		case <-p.exited:
			if !p.joined() {
				return reply{Error: fmt.Sprintf("%s %s before it had joined", p, p.how)}
			}
		}
	}
	return reply{}
}
