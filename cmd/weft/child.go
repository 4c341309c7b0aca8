package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// child is this program again. It exits when its standard input closes, which the system sees to
// even if this process is killed.
type child struct {
	name    string
	process *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
}

func startChild(stderr io.Writer, name string, args ...string) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.Command(self, args...)
	process.Stderr = stderr
	input, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	return &child{name, process, input, bufio.NewReader(output)}, nil
}

func (c *child) readLine() (string, error) {
	line, err := c.output.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("%s ended early: %w", c.name, err)
	}
	return strings.TrimSpace(line), nil
}

// stop returns once the child has exited, and so has written its profile.
func (c *child) stop() error {
	_ = c.input.Close()
	overdue := time.AfterFunc(patience, func() { _ = c.process.Process.Kill() })
	defer overdue.Stop()
	if err := c.process.Wait(); err != nil {
		return fmt.Errorf("%s: %w", c.name, err)
	}
	return nil
}
