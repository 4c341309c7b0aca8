package main

import (
	"fmt"
	"io"
	"os"
	"time"
)

// progress shows which row runs, and how long the rest may take.
type progress struct {
	out        io.Writer
	inPlace    bool // on a terminal, each line replaces the last
	start      time.Time
	done, rows int

	behind, ahead time.Duration // what the rows that are done, and the others, usually take
}

func newProgress(out io.Writer, sections []section, now time.Time) *progress {
	p := &progress{out: out, start: now}
	if file, ok := out.(*os.File); ok {
		info, err := file.Stat()
		p.inPlace = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	for _, s := range sections {
		p.rows += len(s.rows)
		p.ahead += time.Duration(len(s.rows)) * s.perRow
	}
	return p
}

func (p *progress) begin(title string, now time.Time) {
	left := "time left unknown"
	if p.behind > 0 {
		left = fmt.Sprintf("about %v left", time.Duration(float64(p.ahead)*float64(now.Sub(p.start))/float64(p.behind)).Round(time.Second))
	}
	// The title is cut, since a line that wraps cannot be replaced.
	fmt.Fprintf(p.out, "[%d/%d, %s] %.48s", p.done+1, p.rows, left, title)
	if !p.inPlace {
		fmt.Fprintln(p.out)
	}
}

func (p *progress) end(usual time.Duration) {
	p.done, p.behind, p.ahead = p.done+1, p.behind+usual, p.ahead-usual
	if p.inPlace {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}
