package endpoint

// flushing decides when flushes end, or fences. The user's request and the peer's answer may reach the
// actor in either order, and a flush needs both. Each names the last send that it covers.
type flushing struct{ wanted, reached, released uint64 }

func (f *flushing) asked(serial uint64) (release uint64, ok bool) {
	f.wanted = max(f.wanted, serial)
	return f.decide()
}

func (f *flushing) answered(serial uint64) (release uint64, ok bool) {
	f.reached = max(f.reached, serial)
	return f.decide()
}

func (f *flushing) decide() (release uint64, ok bool) {
	release = min(f.wanted, f.reached)
	ok, f.released = release > f.released, release
	return release, ok
}
