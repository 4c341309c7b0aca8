package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// measureAll prints each row as it is done, and records it in docs, unless that is nil. A row that
// fails does not cost the others their turn.
func measureAll(ctx context.Context, l lab, sections []section, out, notes io.Writer, docs *manual) error {
	shown := newProgress(notes, sections, time.Now())
	var failures []error
	for _, s := range sections {
		fmt.Fprint(out, s.header())
		var details strings.Builder
		for _, r := range s.rows {
			shown.begin(r.title(), time.Now())
			got, err := r.measure(ctx, l)
			shown.end(s.perRow)
			if ctx.Err() != nil {
				return errors.Join(append(failures, errors.New("interrupted"))...)
			}
			if err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", r.title(), err))
				got = result{cells: []string{"failed, as said at the end"}}
			} else if docs != nil {
				failures = append(failures, docs.record(s.name, r.title(), got))
			}
			fmt.Fprint(out, tableLine(append([]string{r.title()}, got.cells...)...))
			if got.details != "" {
				details.WriteString(got.details + "\n")
			}
		}
		fmt.Fprint(out, "\n", details.String())
	}
	return errors.Join(failures...)
}
