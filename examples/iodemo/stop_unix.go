//go:build unix

package main

import (
	"os"
	"syscall"
)

const canStop = true

func signalStop(p *os.Process, stop bool) {
	signal := syscall.SIGCONT
	if stop {
		signal = syscall.SIGSTOP
	}
	_ = p.Signal(signal) // fails only if it has exited, which its event tells
}
