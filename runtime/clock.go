package runtime

import "time"

var epoch = time.Now()

func now() time.Duration { return time.Since(epoch) }

// Stamp is a rough time. Taking one reads no clock while the progress loop is awake.
type Stamp time.Duration

// Time returns the stamp as a time. It counts back from now, so that ages stay right in JSON,
// which keeps only the wall clock, after that has been set.
func (s Stamp) Time() time.Time {
	at := time.Now()
	return at.Add(time.Duration(s) - at.Sub(epoch))
}

// Stamp returns the time, which is behind by as long as the loop has not run: a millisecond or so.
func (p *Progress) Stamp() Stamp {
	if at := p.rough.Load(); at != 0 {
		return Stamp(at)
	}
	return Stamp(now())
}

func (p *Progress) tick(at time.Duration) {
	if at-time.Duration(p.rough.Load()) >= standByInterval {
		p.rough.Store(int64(at))
	}
}
