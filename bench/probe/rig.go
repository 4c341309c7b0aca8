package main

import (
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/weft/weft"
)

// rig is what one half of a scenario works with.
type rig struct {
	worker *weft.Worker
	peer   *weft.Endpoint
	size   int
	turn   time.Duration // for which one side of a contrast runs

	// Only the half that measures has these.
	listener *weft.Listener
	process  child   // the peer's
	children []child // all that it has started
}

// child is another process of this program.
type child struct {
	*exec.Cmd
	stdout io.Reader
}

// start starts a process that dials the listener.
func (r *rig) start(ctx context.Context, flags ...string) (c child, err error) {
	self, err := os.Executable()
	if err != nil {
		return c, err
	}
	c.Cmd = exec.CommandContext(ctx, self, slices.Concat([]string{"-parent", r.listener.Addr().String()}, flags, os.Args[1:])...)
	c.Stderr = os.Stderr
	if c.stdout, err = c.StdoutPipe(); err != nil {
		return c, err
	}
	if err = c.Start(); err == nil {
		r.children = append(r.children, c)
	}
	return c, err
}

func (r *rig) stopChildren() {
	for _, c := range r.children {
		c.stop()
	}
}

// awaitDone waits until the child has called stay.
func (c child) awaitDone() error {
	_, err := io.Copy(io.Discard, c.stdout)
	return err
}

func (c child) stop() {
	_ = c.Process.Kill()
	_ = c.Wait()
}

// stay tells the parent that this process has done its part, and lasts as long as that.
func stay(ctx context.Context, parent *weft.Endpoint) {
	_ = os.Stdout.Close()
	select {
	case <-parent.Done():
	case <-ctx.Done():
	}
}

// mirror sends each message back, whichever endpoint brought it, until the parent ends the process.
func mirror(ctx context.Context, r *rig) error {
	for buf := make([]byte, 1<<20); ; {
		status, err := r.worker.Recv(ctx, weft.Exact(tag), buf)
		if err != nil {
			return err
		}
		if err := status.From.Send(ctx, tag, buf[:status.Len]); err != nil {
			return err
		}
	}
}

// bounce makes round trips to a mirror.
func bounce(ctx context.Context, peer *weft.Endpoint, buf []byte, trips int) error {
	for range trips {
		if err := peer.Send(ctx, tag, buf); err != nil {
			return err
		}
		if _, err := peer.Recv(ctx, weft.Exact(tag), buf); err != nil {
			return err
		}
	}
	return nil
}
