package main

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// plan is what a chaos run is asked for.
type plan struct {
	pace
	transport        string
	serverDevices    string
	duration         time.Duration
	servers, clients int
	seed             uint64
	verbose          bool
}

func runChaos(ctx context.Context, p plan) error {
	fmt.Printf("chaos on %s for %s, seed %d\n", p.transport, p.duration, p.seed)
	began, s := time.Now(), newSaboteur(newDriver(p))
	err := s.run(ctx)
	s.stop()
	s.summarize(time.Since(began))
	if err != nil {
		return fmt.Errorf("chaos on %s, seed %d: %w", p.transport, p.seed, err)
	}
	fmt.Println("passed")
	return nil
}

// run alternates spells of faults with rests. Only at rest can usage be compared exactly.
func (s *saboteur) run(ctx context.Context) error {
	if err := s.start(); err != nil {
		return err
	}
	spells := max(2, s.duration/time.Minute)
	for range spells {
		if err := s.resume(ctx); err != nil {
			return err
		}
		if err := s.rage(ctx, s.duration/spells); err != nil {
			return err
		}
		if err := s.resume(ctx); err != nil {
			return err
		}
		if err := s.rest(ctx); err != nil {
			return err
		}
	}
	for _, r := range s.roles {
		r.orders.Close()
	}
	return s.await(ctx, "exit", func(r *role) bool { return r.gone })
}

// resume waits until every client is served by every server.
func (d *driver) resume(ctx context.Context) error {
	d.resting = false
	d.command(order{})
	return d.await(ctx, "get back to work", func(r *role) bool {
		return d.obeyed(r) && r.status.Working == len(d.serversOf(r))
	})
}

// rest ends all sessions, and checks that nothing was lost and nothing is left.
func (d *driver) rest(ctx context.Context) error {
	d.resting = true
	d.command(order{})
	if err := d.await(ctx, "end all sessions", func(r *role) bool { return d.obeyed(r) && r.status.Open == 0 }); err != nil {
		return err
	}
	if err := d.pass(ctx, d.timeout/2); err != nil { // an endpoint is freed a little after its end
		return err
	}
	d.command(order{Measure: true})
	if err := d.await(ctx, "come to rest", func(r *role) bool { return d.obeyed(r) && r.status.Usage != nil }); err != nil {
		return err
	}
	if err := d.ledger.settle(); err != nil {
		return err
	}
	for _, r := range d.roles {
		if r.steady {
			if err := d.checkFlat(ctx, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkFlat gives caches time to expire: a leak is what stays.
func (d *driver) checkFlat(ctx context.Context, r *role) error {
	defer d.timed("free what they held", time.Now())
	r.usages = append(r.usages, usage{})
	last := &r.usages[len(r.usages)-1]
	for giveUp := time.Now().Add(d.patience); ; {
		if r.status.Usage != nil {
			*last = *r.status.Usage
		}
		err := last.flatSince(r.usages[0])
		if err == nil && r.status.Usage != nil {
			return nil
		}
		if err != nil && time.Now().After(giveUp) {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		if err := d.pass(ctx, tick); err != nil {
			return err
		}
	}
}

func (s *saboteur) summarize(took time.Duration) {
	var dealt []string
	for _, kind := range s.kinds {
		dealt = append(dealt, fmt.Sprintf("%d %s", s.dealt[kind], kind))
	}
	fmt.Println("faults: ", strings.Join(dealt, ", "))
	fmt.Println("traffic:", s.retired)
	fmt.Printf("flushed: %d requests confirmed by their receiver, %d excused since it was killed or closed\n", s.ledger.confirmed, s.ledger.excused)
	fmt.Printf("time:    %s, in which the nodes used %.2f cores\n", took.Round(time.Second), s.cpu.Seconds()/took.Seconds())
	for _, r := range s.roles {
		for i, u := range r.usages {
			fmt.Printf("%s at rest %d: %s\n", r.name, i+1, u)
		}
	}
}
