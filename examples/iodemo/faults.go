package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// fault is a kind of harm, as the summary names it.
type fault string

const (
	kill         fault = "kills"
	shortStop    fault = "short stops"
	longStop     fault = "long stops"
	shortSilence fault = "short silences"
	longSilence  fault = "long silences"
	reset        fault = "resets"
	closing      fault = "closes"
)

// saboteur deals the faults. It rolls alike whatever the nodes do, so a seed gives the same rolls again.
type saboteur struct {
	*driver
	dice  *rand.Rand
	kinds []fault
	deck  []fault // dealt like cards, so that a short run has every kind too
	dealt map[fault]int
	due   map[*role]time.Time // when a killed or stopped node comes back
}

func newSaboteur(d *driver) *saboteur {
	s := &saboteur{driver: d, kinds: []fault{kill}, dealt: map[fault]int{}, due: map[*role]time.Time{}}
	s.dice = rand.New(rand.NewPCG(d.seed, 0)) //nolint:gosec // it must repeat
	if canStop {
		s.kinds = append(s.kinds, shortStop, longStop)
	}
	switch d.transport {
	case "tcp":
		s.kinds = append(s.kinds, shortSilence, longSilence, reset)
	case "self":
		s.kinds = []fault{closing}
	}
	return s
}

// timeouts returns a random time, between two multiples of the peer timeout.
func (s *saboteur) timeouts(least, most float64) time.Duration {
	return time.Duration((least + s.dice.Float64()*(most-least)) * float64(s.timeout))
}

// rage deals faults for a while, and waits until every node is back.
func (s *saboteur) rage(ctx context.Context, while time.Duration) error {
	for while > 0 {
		gap := s.timeouts(0, 1)
		while -= gap
		for next := time.Now().Add(gap); time.Now().Before(next); {
			if err := s.pass(ctx, min(time.Until(next), tick/2)); err != nil {
				return err
			}
			if err := s.revive(); err != nil {
				return err
			}
		}
		s.strike()
	}
	for len(s.due) > 0 {
		if err := s.pass(ctx, tick/2); err != nil {
			return err
		}
		if err := s.revive(); err != nil {
			return err
		}
	}
	return nil
}

func (s *saboteur) strike() {
	if len(s.deck) == 0 {
		s.deck = slices.Clone(s.kinds)
		s.dice.Shuffle(len(s.deck), func(i, j int) { s.deck[i], s.deck[j] = s.deck[j], s.deck[i] })
	}
	kind, pick, lasts := s.deck[0], s.dice.Uint64(), s.timeouts(0.05, 0.6)
	s.deck = s.deck[1:]
	if kind == longStop || kind == longSilence {
		lasts = s.timeouts(1, 3.5)
	}
	onNetwork := kind == shortSilence || kind == longSilence || kind == reset
	victims := slices.DeleteFunc(slices.Clone(s.roles), func(r *role) bool {
		// A stopped node may be killed, but is not stopped again: that would look like a hang.
		return r.killed || kind == kill && r.steady || kind != kill && r.stopped || onNetwork && r.proxies == nil
	})
	if len(victims) == 0 {
		return
	}
	victim, server := victims[pick%uint64(len(victims))], (pick>>32)%uint64(s.servers)
	switch kind {
	case kill:
		victim.kill()
		s.due[victim] = time.Now().Add(lasts)
		s.command(order{})
	case shortStop, longStop:
		victim.setStopped(true)
		s.due[victim] = time.Now().Add(lasts)
	case shortSilence, longSilence:
		victim.proxies[server].silence(lasts)
	case reset:
		victim.proxies[server].reset()
	case closing:
		s.command(order{CloseOne: &pick})
	}
	s.dealt[kind]++
	if s.verbose {
		fmt.Printf("%s  %s: %s, %s\n", time.Now().Format(clock), kind, victim.name, lasts.Round(time.Millisecond))
	}
}

func (s *saboteur) revive() error {
	for r, due := range s.due {
		switch {
		case time.Now().Before(due), r.killed && !r.gone:
			continue
		case r.killed:
			if err := r.start(s.plan, s.env, s.events); err != nil {
				return err
			}
			s.command(order{})
		default:
			r.setStopped(false)
		}
		delete(s.due, r)
	}
	return nil
}
