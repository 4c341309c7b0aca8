package runner

// reap takes note of the children that have exited, and reports whether any are left.
func (a *attempt) reap() bool {
	exits, anyLeft := a.family.reap()
	for _, how := range exits {
		if p := a.live[how.pid]; p != nil {
			delete(a.live, p.pid)
			p.how = how
			close(p.exited)
			a.onExit(p)
		}
	}
	switch {
	case len(a.live) == 0 && a.phase < over:
		a.enter(over, overTime)
	case a.phase == running && !a.hasRanks():
		a.enter(idle, idleTime)
	}
	return anyLeft
}

func (a *attempt) onExit(p *process) {
	if p.role == founder {
		a.announceEnd(p.rank)
	}
	failure := p.how.failure()
	if failure == 0 {
		return
	}
	if a.phase < asked {
		note("%s %s%s", p, p.how, a.consequence(p))
	} else if a.interrupted != 0 && p.how.signal != a.interrupted {
		note("%s %s", p, p.how)
	}
	if !p.joined() {
		return
	}
	fatal := a.lossIsFatal()
	a.lost++
	switch {
	case !fatal && a.phase < over:
		a.family.killGroup(p.pid) // if that was a wrapper, its program must not stay in the job
	case fatal && a.failure == 0:
		if a.failure = failure; a.phase < over {
			a.enter(over, overTime)
		}
	case a.phase == over && a.failure < signalled && p.how.signal != 0:
		a.failure = failure // those who noticed its death were quicker to exit than it was
	}
}

// lossIsFatal reports whether the job ends if it loses one more rank.
func (a *attempt) lossIsFatal() bool { return a.MinRanks == 0 || a.size() <= a.MinRanks }

// size counts the ranks that have not failed. A replacement takes the place of one that exits well.
func (a *attempt) size() int {
	size := a.Ranks - a.lost
	for _, p := range a.started {
		if p.role == newcomer && p.joined() {
			size++
		}
	}
	return size
}

func (a *attempt) hasRanks() bool {
	for _, p := range a.live {
		if p.joined() {
			return true
		}
	}
	return false
}

func (a *attempt) consequence(p *process) string {
	switch {
	case !p.joined():
		return " before it had joined"
	case a.phase == over:
		return ""
	case a.MinRanks == 0:
		return ", which ends the job"
	case a.lossIsFatal():
		return ", which leaves too few ranks and ends the job"
	default:
		return "; the others go on"
	}
}
