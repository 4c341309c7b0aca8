package inspect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// process is what /proc tells of one.
type process struct {
	pid     int
	ownPID  string // in its innermost PID namespace
	user    string // effective
	stopped bool
}

func findProcess(pid int) (process, error) {
	p := process{pid: pid, ownPID: strconv.Itoa(pid)}
	status, err := os.ReadFile(p.path("status"))
	if err != nil {
		return p, explainAbsence(err)
	}
	for line := range strings.Lines(string(status)) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case fields[0] == "State:" && (fields[1] == "Z" || fields[1] == "X"):
			return p, ErrNoProcess
		case fields[0] == "State:":
			p.stopped = fields[1] == "T"
		case fields[0] == "Tgid:" && fields[1] != strconv.Itoa(pid):
			return p, fmt.Errorf("%w: that is a thread of process %s", ErrNoProcess, fields[1])
		case fields[0] == "Uid:" && len(fields) > 2:
			p.user = fields[2]
		case fields[0] == "NSpid:":
			p.ownPID = fields[len(fields)-1]
		}
	}
	return p, nil
}

func explainAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return ErrNoProcess
	}
	return err
}

func (p process) path(file string) string { return fmt.Sprintf("/proc/%d/%s", p.pid, file) }

// sockets returns the names of its workers' sockets. If the kernel hides the process's descriptors,
// as it does after a change of user, the names of strangers may be among them.
func (p process) sockets() (names []string, err error) {
	table, err := os.ReadFile(p.path("net/unix"))
	if err != nil {
		return nil, explainAbsence(err)
	}
	const flags, inode, name, listening = 3, 6, 7, "00010000"
	held, known := p.descriptors()
	for line := range strings.Lines(string(table)) {
		row := strings.Fields(line)
		if len(row) == name+1 && row[flags] == listening && strings.HasPrefix(row[name], namePrefix(p.ownPID)) &&
			(!known || held["socket:["+row[inode]+"]"]) {
			names = append(names, row[name])
		}
	}
	return names, nil
}

func (p process) descriptors() (targets map[string]bool, known bool) {
	entries, _ := os.ReadDir(p.path("fd"))
	targets = map[string]bool{}
	for _, entry := range entries {
		if target, err := os.Readlink(p.path("fd/" + entry.Name())); err == nil {
			targets[target] = true
		}
	}
	return targets, len(targets) > 0
}

// inOtherNetwork reports whether its abstract sockets are known to be out of reach.
func (p process) inOtherNetwork() bool {
	theirs, errTheirs := os.Readlink(p.path("ns/net"))
	ours, errOurs := os.Readlink("/proc/self/ns/net")
	return errTheirs == nil && errOurs == nil && theirs != ours
}
