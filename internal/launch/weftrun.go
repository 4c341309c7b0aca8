package launch

import (
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The variables that weft run gives its ranks. Any other means of starting processes may set them too.
const (
	RankVar      = "WEFT_RANK"
	SizeVar      = "WEFT_SIZE"
	LocalRankVar = "WEFT_LOCAL_RANK"
	LocalSizeVar = "WEFT_LOCAL_SIZE"
	JobVar       = "WEFT_JOB"
	NewcomerVar  = "WEFT_NEWCOMER"
	ReplacesVar  = "WEFT_REPLACES"
)

// The variables that are between weft run and this package.
const (
	// PortVar is the rendezvous's port, on loopback.
	PortVar = "WEFT_RUN_PORT"
	// WithinVar is what [Around] returned to the launcher.
	WithinVar = "WEFT_RUN_WITHIN"
	// EndedVar names a file to which the launcher appends a line for each rank that exits: its number.
	EndedVar = "WEFT_RUN_ENDED"
	// JoinedVar names a file that a newcomer or replacement creates once the job has taken it in.
	JoinedVar = "WEFT_RUN_JOINED"
)

// Variables lists them all. They describe one process, and so are no settings.
var Variables = []string{
	RankVar, SizeVar, LocalRankVar, LocalSizeVar, JobVar, NewcomerVar, ReplacesVar,
	PortVar, WithinVar, EndedVar, JoinedVar,
}

const (
	weftRun      = "weft run"
	maxEndedFile = 1 << 20
)

func readWeftRun(env *environment, p *Place) {
	env.readRank(p, RankVar, SizeVar)
	env.readLocal(p, LocalRankVar, LocalSizeVar)
	p.endedFile, p.joinedFile = env.text(EndedVar), env.text(JoinedVar)
	if env.has(PortVar) {
		p.Rendezvous = net.JoinHostPort(loopback, strconv.Itoa(env.number(PortVar, 1, 65535)))
	}
}

// readArrival reads which job a process comes to and how, which holds under any launcher or none.
func readArrival(env *environment, p *Place) {
	if env.has(JobVar) && (p.Launcher == weftRun || !env.has(RankVar)) { // otherwise it is an outer weft run's
		p.Job = env.text(JobVar)
	}
	p.Newcomer = env.flag(NewcomerVar)
	if env.has(ReplacesVar) {
		p.Replaces = env.number(ReplacesVar, 0, MaxRanks-1)
	}
	if p.Newcomer && p.Replaces >= 0 {
		env.refuse(ReplacesVar, NewcomerVar+" is set too; keep one")
	}
}

// Ended returns, in rising order, the ranks whose processes have exited so far. Only weft run says
// so, and only to the ranks that it started the job with; otherwise the result is nil.
func (p Place) Ended() (ranks []int) {
	file, err := os.Open(p.endedFile)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxEndedFile)) // what was read is still true
	for line := range strings.Lines(string(text)) {
		number, whole := strings.CutSuffix(line, "\n")
		if rank, err := strconv.Atoi(number); whole && err == nil && rank >= 0 && rank < p.Size {
			ranks = append(ranks, rank)
		}
	}
	slices.Sort(ranks)
	return slices.Compact(ranks)
}

// Joined is for Join to call when it succeeds. It tells weft run that a newcomer or replacement is
// now a rank: until then its failure is not the job's, and the job does not wait for its end.
func (p Place) Joined() {
	if p.joinedFile != "" {
		_ = os.WriteFile(p.joinedFile, nil, 0o600) // if the folder has gone, so has the launcher
	}
}
