package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/weft/weft/internal/launch"
)

// role is how a process comes into its job.
type role int

const (
	founder role = iota
	newcomer
	replacement
)

// process is one that the launcher has started. Its rank is the one that it was started with.
type process struct {
	role       role
	rank, pid  int
	joinedFile string        // none for a founder
	exited     chan struct{} // closed once how is set
	how        exit
}

func (p *process) String() string {
	name := [...]string{founder: "rank", newcomer: "newcomer", replacement: "the replacement of rank"}[p.role]
	return fmt.Sprintf("%s %d (pid %d)", name, p.rank, p.pid)
}

// joined reports whether the job has ever counted the process among its ranks.
func (p *process) joined() bool {
	if p.role == founder {
		return true
	}
	_, err := os.Stat(p.joinedFile)
	return err == nil
}

// exit is the end of a child.
type exit struct {
	pid    int
	code   int
	signal syscall.Signal // that killed it, or 0
}

func exitOf(pid int, status syscall.WaitStatus) exit {
	if status.Signaled() {
		return exit{pid: pid, signal: status.Signal()}
	}
	return exit{pid: pid, code: status.ExitStatus()}
}

func (e exit) failure() Failure {
	if e.signal != 0 {
		return signalled + Failure(e.signal)
	}
	return Failure(e.code)
}

func (e exit) String() string {
	if e.signal != 0 {
		return fmt.Sprintf("died of signal %d (%s)", int(e.signal), e.signal)
	}
	return fmt.Sprint("exited with status ", e.code)
}

func (a *attempt) start(r role, rank int) (*process, error) {
	p := &process{role: r, rank: rank, exited: make(chan struct{})}
	if r != founder {
		p.joinedFile = a.file(fmt.Sprint("joined-", len(a.started)))
	}
	cmd := exec.Command(a.Command[0], a.Command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = slices.Concat(a.env, a.variables(p)), os.Stdout, os.Stderr
	if r == founder && rank == 0 {
		cmd.Stdin = os.Stdin
	}
	if a.Prefix {
		closeOurs, err := a.output.attach(cmd, fmt.Sprintf("[%d] ", rank))
		if err != nil {
			return nil, err
		}
		defer closeOurs()
	}
	var cpus []int
	if r != newcomer && rank < len(a.CPUs) {
		cpus = a.CPUs[rank]
	}
	pid, err := a.family.start(cmd, cpus)
	if err != nil {
		return nil, err
	}
	p.pid, a.live[pid], a.started = pid, p, append(a.started, p)
	return p, nil
}

func (a *attempt) variables(p *process) []string {
	rank, size := strconv.Itoa(p.rank), strconv.Itoa(max(a.Ranks, p.rank+1))
	variables := []string{
		launch.JobVar + "=" + a.name,
		launch.RankVar + "=" + rank, launch.SizeVar + "=" + size,
		launch.LocalRankVar + "=" + rank, launch.LocalSizeVar + "=" + size,
	}
	switch p.role {
	case newcomer:
		return append(variables, launch.NewcomerVar+"=1", launch.JoinedVar+"="+p.joinedFile)
	case replacement:
		return append(variables, launch.ReplacesVar+"="+rank, launch.JoinedVar+"="+p.joinedFile)
	default:
		return append(variables, launch.EndedVar+"="+a.file("ended"))
	}
}

func (a *attempt) file(name string) string { return filepath.Join(a.Folder, a.name+"."+name) }

// announceEnd lets the founders that still wait in Join learn that one of them will never come.
func (a *attempt) announceEnd(rank int) {
	file, err := os.OpenFile(a.file("ended"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil { // otherwise they find out when Join's time is up
		_, _ = fmt.Fprintln(file, rank)
		_ = file.Close()
	}
}
