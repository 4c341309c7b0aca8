package endpoint

import "errors"

// parting is the state machine of an orderly end, which either side or both may begin.
//
//	Closing   from a side that shuts down. It passes all queued sends, so that a peer that
//	          waits for credit stops waiting.
//	Goodbye   from each side, once its own sends have all ended.
//	Farewell  from each side, once it has said and heard Goodbye. It proves that everything
//	          has arrived, and is the last frame, so no close can cut anything off.
type parting struct {
	asked, peerAsked       bool
	goodbye, peerGoodbye   bool
	farewell, peerFarewell bool
	left                   bool // this side's farewell has left
}

type partingEvent uint8

const (
	shutdownAsked partingEvent = iota
	sendsEnded
	farewellLeft
	heardClosing
	heardGoodbye
	heardFarewell
)

type partingAction uint8

const (
	sayClosing partingAction = iota
	stopSending
	awaitDrain
	sayGoodbye
	sayFarewell
	endInOrder
	endOutOfTurn
)

var errOutOfTurn = errors.New("it broke the protocol: it took its leave out of turn")

func (p *parting) on(event partingEvent) (actions []partingAction) {
	begun := p.asked || p.peerAsked
	switch event {
	case shutdownAsked:
		if !p.asked && !p.farewell {
			p.asked, actions = true, append(actions, sayClosing)
		}
	case heardClosing:
		p.peerAsked, actions = true, append(actions, stopSending)
	case sendsEnded:
		p.goodbye, actions = true, append(actions, sayGoodbye)
	case heardGoodbye:
		p.peerGoodbye = true
	case heardFarewell:
		p.peerFarewell = true
	case farewellLeft:
		p.left = true
	}
	switch {
	case p.peerGoodbye && !begun, p.peerFarewell && (!p.goodbye || !p.peerGoodbye):
		return []partingAction{endOutOfTurn}
	case !begun && (p.asked || p.peerAsked):
		return append(actions, awaitDrain)
	case p.goodbye && p.peerGoodbye && !p.farewell:
		p.farewell = true
		return append(actions, sayFarewell)
	case p.left && p.peerFarewell:
		return append(actions, endInOrder)
	}
	return actions
}

// complete reports whether both sides are known to have everything, so that the lane's loss is none.
func (p *parting) complete() bool { return p.farewell && p.peerFarewell }
