package endpoint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

type partingStory []struct {
	event partingEvent
	want  does
}

type does = []partingAction

func TestPartingStories(t *testing.T) {
	for name, story := range map[string]partingStory{
		"this side shuts down": {
			{shutdownAsked, does{sayClosing, awaitDrain}},
			{shutdownAsked, nil},
			{sendsEnded, does{sayGoodbye}},
			{heardGoodbye, does{sayFarewell}},
			{farewellLeft, nil},
			{heardFarewell, does{endInOrder}},
		},
		"the peer shuts down": {
			{heardClosing, does{stopSending, awaitDrain}},
			{heardGoodbye, nil},
			{sendsEnded, does{sayGoodbye, sayFarewell}},
			{shutdownAsked, nil}, // no frame may follow a farewell
			{heardFarewell, nil},
			{farewellLeft, does{endInOrder}},
		},
		"this side joins in": {
			{heardClosing, does{stopSending, awaitDrain}},
			{shutdownAsked, does{sayClosing}},
		},
		"goodbye out of the blue":  {{heardGoodbye, does{endOutOfTurn}}},
		"farewell out of the blue": {{heardFarewell, does{endOutOfTurn}}},
		"farewell while this side still sends": {
			{heardClosing, does{stopSending, awaitDrain}},
			{heardGoodbye, nil},
			{heardFarewell, does{endOutOfTurn}},
		},
	} {
		var p parting
		for i, line := range story {
			require.Equal(t, line.want, p.on(line.event), "%s, line %d", name, i)
		}
	}
}

// side is a parting and all that can still happen to it. It is comparable, to be a map's key.
type side struct {
	parting
	mayAsk, draining, leaving, ended bool
	inbox                            string // of partingEvents, in the lane's order
}

type sides [2]side

// after returns the state once side i has met event.
func (s sides) after(t *testing.T, i int, event partingEvent) sides {
	me, peer := &s[i], &s[1-i]
	saidFarewell := me.farewell
	say := func(signal partingEvent) {
		require.False(t, saidFarewell, "a frame follows the farewell: %+v", s)
		peer.inbox += string(rune(signal))
	}
	for _, action := range me.on(event) {
		switch action {
		case sayClosing:
			say(heardClosing)
		case sayGoodbye:
			say(heardGoodbye)
		case sayFarewell:
			say(heardFarewell)
			saidFarewell, me.leaving = true, true
		case awaitDrain:
			require.False(t, me.draining || me.goodbye, "it drains twice: %+v", s)
			me.draining = true
		case endInOrder:
			require.True(t, me.complete() && me.goodbye && peer.goodbye && peer.peerGoodbye, "it ends early: %+v", s)
			require.Empty(t, me.inbox, "it ends with frames unread")
			me.ended = true
		case endOutOfTurn:
			require.Fail(t, "an honest peer is blamed", "%+v", s)
		case stopSending:
			require.True(t, peer.asked, "sends are dropped though the peer wants them")
		}
	}
	return s
}

func (s sides) successors(t *testing.T) (all []sides) {
	for i, me := range s {
		try := func(possible bool, event partingEvent, consume func(*side)) {
			if possible && !me.ended {
				next := s
				consume(&next[i])
				all = append(all, next.after(t, i, event))
			}
		}
		try(me.mayAsk, shutdownAsked, func(s *side) { s.mayAsk = false })
		try(me.draining, sendsEnded, func(s *side) { s.draining = false })
		try(me.leaving, farewellLeft, func(s *side) { s.leaving = false })
		if me.inbox != "" {
			try(true, partingEvent(me.inbox[0]), func(s *side) { s.inbox = s.inbox[1:] })
		}
	}
	return all
}

func TestEveryInterleavingOfTwoSidesEndsInOrder(t *testing.T) {
	seen := map[sides]bool{}
	var explore func(sides)
	explore = func(s sides) {
		if seen[s] {
			return
		}
		seen[s] = true
		successors := s.successors(t)
		require.True(t, len(successors) > 0 || s[0].ended && s[1].ended, "stuck: %+v", s)
		for _, next := range successors {
			explore(next)
		}
	}
	explore(sides{{mayAsk: true}, {}})
	explore(sides{{mayAsk: true}, {mayAsk: true}})
	require.Greater(t, len(seen), 50, "the search was cut short")
}
