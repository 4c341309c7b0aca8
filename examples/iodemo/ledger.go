package main

import "fmt"

// ledger sets what clients flushed against what servers received.
type ledger struct {
	accounts           map[sessionID]*account
	confirmed, excused uint64 // flushed requests: received, and sent to a receiver that was killed
}

type account struct {
	server  *process
	flushed uint64
	ended   *mark
}

func (l *ledger) account(id sessionID) *account {
	if l.accounts == nil {
		l.accounts = map[sessionID]*account{}
	}
	if l.accounts[id] == nil {
		l.accounts[id] = &account{}
	}
	return l.accounts[id]
}

func (l *ledger) note(from *process, r report) {
	switch {
	case r.Opened != 0:
		l.account(r.Opened).server = from
	case r.Flushed != nil:
		l.account(r.Flushed.Session).flushed = r.Flushed.Requests
	case r.Ended != nil:
		l.account(r.Ended.Session).ended = r.Ended
	}
}

// settle needs every session to be over and every report read, since those of two nodes come in any order.
func (l *ledger) settle() error {
	for id, a := range l.accounts {
		switch {
		case a.ended != nil && a.ended.Requests >= a.flushed:
			l.confirmed += a.flushed
		case a.ended != nil && a.ended.Dropped, a.ended == nil && a.server != nil && a.server.killed:
			l.excused += a.flushed
		case a.ended != nil:
			return fmt.Errorf("%w: session %x flushed %d requests, and its server received %d", errLost, id, a.flushed, a.ended.Requests)
		default:
			return fmt.Errorf("%w: session %x flushed %d requests, of which no server gave account", errLost, id, a.flushed)
		}
	}
	clear(l.accounts)
	return nil
}
