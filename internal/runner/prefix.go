package runner

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxLine = 64 << 10 // a longer one is broken
	// Once all processes have gone, a pipe that stays open and empty for this long is held by a stranger.
	quietTime = time.Second
)

// prefixer copies the ranks' output to this process's, a whole line at a time.
type prefixer struct {
	pipes    []*os.File // the ends that are read
	copying  sync.WaitGroup
	draining atomic.Bool

	mu  sync.Mutex // held for each write, since both outputs may be one file
	err error
}

// attach gives cmd a pipe for each output. The caller closes its own ends once cmd has started.
func (p *prefixer) attach(cmd *exec.Cmd, prefix string) (closeOurs func(), err error) {
	stdout, errOut := p.pipeTo(os.Stdout, prefix)
	stderr, errErr := p.pipeTo(os.Stderr, prefix)
	closeOurs = func() { _, _ = stdout.Close(), stderr.Close() }
	if err := cmp.Or(errOut, errErr); err != nil {
		closeOurs()
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	return closeOurs, nil
}

func (p *prefixer) pipeTo(out io.Writer, prefix string) (*os.File, error) {
	r, w, err := os.Pipe()
	if err == nil {
		p.pipes = append(p.pipes, r)
		p.copying.Go(func() { p.copyLines(out, r, prefix) })
	}
	return w, err
}

func (p *prefixer) copyLines(out io.Writer, pipe *os.File, prefix string) {
	defer pipe.Close()
	lines, whole := bufio.NewReaderSize(pipe, maxLine), []byte(prefix)
	for {
		if p.draining.Load() {
			_ = pipe.SetReadDeadline(time.Now().Add(quietTime))
		}
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			if whole = append(whole[:len(prefix)], line...); err != nil {
				whole = append(whole, '\n')
			}
			p.write(out, whole)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

func (p *prefixer) write(out io.Writer, line []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := out.Write(line)
	p.err = cmp.Or(p.err, err)
}

// drain waits until all is copied, however slowly it is taken, or a signal says to give up.
func (p *prefixer) drain(signals <-chan os.Signal) error {
	p.draining.Store(true)
	for _, pipe := range p.pipes {
		_ = pipe.SetReadDeadline(time.Now().Add(quietTime)) // most are closed
	}
	copied := make(chan struct{})
	go func() {
		p.copying.Wait()
		close(copied)
	}()
	for {
		select {
		case <-copied:
			return p.err
		case signal := <-signals:
			if ends(signal) && len(p.pipes) > 0 {
				return errors.New(signal.String())
			}
		}
	}
}
