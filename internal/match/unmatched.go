package match

// The buckets of unmatched arrivals.
const (
	byPeerAndTag = iota
	byTag
	byPeer
)

// Unmatched holds the arrivals that wait for a receive. The zero value is empty.
type Unmatched[T any] struct{ q queue[T] }

// Len returns the number of arrivals.
func (u *Unmatched[T]) Len() int { return u.q.length }

// All yields the arrivals, oldest first.
func (u *Unmatched[T]) All(yield func(*T) bool) { u.q.all(yield) }

// Add queues e: as the youngest, or at its old place if it was queued or stamped before.
func (u *Unmatched[T]) Add(e *Entry[T]) {
	if u.q.push(e) {
		u.file(e)
	}
}

// Stamp gives e the place that Add would, without queueing it.
func (u *Unmatched[T]) Stamp(e *Entry[T]) { u.q.stamp(e) }

// Remove takes out e, which must be queued.
func (u *Unmatched[T]) Remove(e *Entry[T]) { u.q.remove(e, arrivalKey) }

// Find returns the oldest arrival that p accepts, or nil.
func (u *Unmatched[T]) Find(p Pattern) *Entry[T] {
	if u.q.indexed > 0 {
		if e := u.findIndexed(p); e != nil {
			return e
		}
	}
	for e := u.q.fresh; e != nil; e = u.q.passOver(e, u.file) {
		if p.accepts(e.Peer, e.Tag) {
			return e
		}
	}
	return nil
}

func (u *Unmatched[T]) findIndexed(p Pattern) *Entry[T] {
	switch {
	case p.Mask == Exact && p.Peer == AnyPeer:
		return u.q.index[byTag][key{tag: p.Tag}]
	case p.Mask == Exact:
		return u.q.index[byPeerAndTag][key{p.Peer, p.Tag}]
	case p.Peer == AnyPeer:
		return scan(u.q.oldest, byAge, p)
	default:
		return scan(u.q.index[byPeer][key{peer: p.Peer}], byPeer, p)
	}
}

func scan[T any](e *Entry[T], list int, p Pattern) *Entry[T] {
	for ; e != nil && e.filed != 0; e = younger(e, list) {
		if p.accepts(e.Peer, e.Tag) {
			return e
		}
	}
	return nil
}

func (u *Unmatched[T]) file(e *Entry[T]) {
	for bucket := range buckets {
		u.q.file(e, bucket, arrivalKey(e, bucket))
	}
}

func arrivalKey[T any](e *Entry[T], bucket int) key {
	switch bucket {
	case byTag:
		return key{tag: e.Tag}
	case byPeer:
		return key{peer: e.Peer}
	default:
		return key{e.Peer, e.Tag}
	}
}
