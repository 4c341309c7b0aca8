package observe

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// waiter is a row of one of the tables that say why a program is stuck.
type waiter struct {
	place int // in its own queue
	since time.Time
	cells []string
}

// waiting lists the head of every queue before the second of any, so that one long queue hides no other.
func (p *page) waiting(title string, total int, head string, waiters []waiter) {
	for i := 1; i < len(waiters); i++ { // times are rough, and must not reorder a queue
		if w, ahead := &waiters[i], waiters[i-1]; w.place > 0 && w.since.Sub(ahead.since).Abs() < time.Millisecond {
			w.since = ahead.since
		}
	}
	slices.SortStableFunc(waiters, func(a, b waiter) int { return cmp.Or(cmp.Compare(a.place, b.place), a.since.Compare(b.since)) })
	waiters = waiters[:min(len(waiters), maxRows)]
	slices.SortStableFunc(waiters, func(a, b waiter) int { return a.since.Compare(b.since) })
	var rows [][]string
	for _, w := range waiters {
		rows = append(rows, append([]string{p.since(w.since)}, w.cells...))
	}
	p.table(title, total, "SINCE\t"+head, rows)
}

func (p *page) activities() {
	var rows [][]string
	for _, space := range p.Spaces {
		if space.Activity != "" {
			rows = append(rows, []string{space.Name, space.Activity})
		}
	}
	if len(rows) > 0 {
		p.table("Groups, and other spaces that say what they do", len(rows), "SPACE\tACTIVITY", rows)
	}
}

func (p *page) receives() {
	var waiters []waiter
	total := 0
	for _, space := range p.Spaces {
		total += space.Posted
		for place, r := range space.Receives {
			waiters = append(waiters, waiter{place, r.Since, []string{matchText(r.Tag, r.Mask), peerText(r.Endpoint, r.Peer), space.Name}})
		}
	}
	p.waiting(fmt.Sprintf("Receives that wait for a message: %d", total), total, "TAG\tFROM\tSPACE", waiters)
}

func (p *page) unmatched() {
	open := map[uint64]bool{}
	for _, e := range p.Endpoints {
		open[e.ID] = true
	}
	var waiters []waiter
	total := 0
	for _, space := range p.Spaces {
		total += space.Unmatched
		name := space.Name
		if !space.Open {
			name = "(not opened here) " + name
		}
		for place, m := range space.Messages {
			from := peerText(m.Endpoint, m.Peer)
			if !open[m.Endpoint] {
				from += " (ended)"
			}
			waiters = append(waiters, waiter{place, m.Since, []string{tagText(m.Tag), from, size(m.Len), name}})
		}
	}
	p.waiting(fmt.Sprintf("Messages that lie unmatched: %d", total), total, "TAG\tFROM\tSIZE\tSPACE", waiters)
}

func (p *page) sends() {
	var waiters []waiter
	total := 0
	for _, e := range p.Endpoints {
		total += e.Sending
		for place, s := range e.Sends {
			waiters = append(waiters, waiter{place, s.Since, []string{tagText(s.Tag), peerText(e.ID, e.Peer), size(s.Len), s.For, s.Space}})
		}
	}
	p.waiting(fmt.Sprintf("Sends that wait: %d", total), total, "TAG\tTO\tSIZE\tWAITS FOR\tSPACE", waiters)
}
