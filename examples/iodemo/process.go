package main

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"
)

// role is a place in a run, which a new process takes when the last was killed.
type role struct {
	name          string
	serves, calls bool
	steady        bool     // never killed, so that its usage tells of the whole run
	proxies       []*proxy // to each server, on TCP
	usages        []usage  // at each rest
	*process
}

// process is a node as its driver sees it. Only the driver's goroutine touches it.
type process struct {
	cmd             *exec.Cmd
	orders          io.WriteCloser
	address         string
	status          status
	heard           time.Time
	stopped, killed bool
	gone            bool // it has exited, and its last report has been read
}

// event is a process's report or, after the last of those, its exit.
type event struct {
	role   *role
	report *report
	exit   error
}

func (r *role) start(p plan, env []string, events chan<- event) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "-driven", "-pause", p.pause.String(), "-timeout", p.timeout.String(), "-patience", p.patience.String())
	if r.serves {
		cmd.Args = append(cmd.Args, "-listen", "127.0.0.1:0")
	}
	cmd.Env, cmd.Stderr = env, os.Stderr
	if r.serves && p.transport == "rdma" && p.serverDevices != "" {
		cmd.Env = append(slices.Clip(env), "WEFT_NET_DEVICES="+p.serverDevices)
	}
	orders, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	reports, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.process = &process{cmd: cmd, orders: orders, heard: time.Now()}
	go func() {
		for lines := json.NewDecoder(reports); ; {
			var next report
			if lines.Decode(&next) != nil {
				events <- event{role: r, exit: cmd.Wait()}
				return
			}
			events <- event{role: r, report: &next}
		}
	}()
	return nil
}

func (p *process) kill() {
	p.killed, p.address = true, ""
	_ = p.cmd.Process.Kill() // fails only if it has exited, which its event tells
}

func (p *process) setStopped(stopped bool) {
	p.stopped, p.heard = stopped, time.Now()
	signalStop(p.cmd.Process, stopped)
}
