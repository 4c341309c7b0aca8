package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/plot"
)

// section is a table of the manual.
type section struct {
	name    string // in the comment that marks its place; empty if it has none
	columns []string
	perRow  time.Duration // roughly, with the default effort
	rows    []row
}

// row is a line of a table.
type row interface {
	title() string
	needs() []peer
	measure(context.Context, lab) (result, error)
}

// lab is what rows measure with.
type lab struct {
	effort
	build weftBuild
	weft  runner
	peers map[string]runner
}

type result struct {
	cells    []string              // after the title
	headline []string              // the same, for the README
	charts   map[string]plot.Chart // by the name of the file
	details  string                // a table that is only printed
}

// matching returns the sections that have rows whose title matches, with only those rows.
func matching(all []section, pattern *regexp.Regexp) (chosen []section, err error) {
	var titles []string
	for _, s := range all {
		titles = append(titles, s.titles()...)
		s.rows = slices.DeleteFunc(slices.Clone(s.rows), func(r row) bool { return !pattern.MatchString(r.title()) })
		if len(s.rows) > 0 {
			chosen = append(chosen, s)
		}
	}
	if len(chosen) == 0 {
		err = fmt.Errorf("-rows matches none of:\n  %s", strings.Join(titles, "\n  "))
	}
	return chosen, err
}

func (s section) titles() (titles []string) {
	for _, r := range s.rows {
		titles = append(titles, r.title())
	}
	return titles
}

func (s section) header() string { return tableHeader(append([]string{""}, s.columns...)...) }

// rowsOf lets a list of one kind of row leave out the type of each.
func rowsOf[R row](list []R) (rows []row) {
	for _, r := range list {
		rows = append(rows, r)
	}
	return rows
}
