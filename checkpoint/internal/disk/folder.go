// Package disk keeps checkpoints in a folder. It knows nothing of groups.
//
// A checkpoint is written as an [Attempt], under a name that is never used again. One rename
// commits it and another discards it, so the file system lets exactly one of the two happen.
package disk

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/weft/weft/checkpoint/internal/format"
)

// Folder is the path of a folder of checkpoints, which need not exist yet.
type Folder string

// Contents is what a folder holds of ours. Whatever has another name is the user's.
type Contents struct {
	Checkpoints []string // oldest first
	Attempts    []string
	Trash       []string
	last        uint64 // the highest number of a checkpoint or an attempt
}

var ours = regexp.MustCompile(`^(?:checkpoint-(\d{6}|[1-9]\d{6,17})|partial-(\d{6,18})-[A-Z2-7]{26}|trash-[A-Z2-7]{26})$`)

const maxNumber = 1e18 - 1 // that fits the pattern

// List returns the folder's contents.
func (f Folder) List() (c Contents, err error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	for _, entry := range entries {
		match := ours.FindStringSubmatch(entry.Name())
		switch {
		case match == nil:
			continue
		case match[1] != "":
			c.Checkpoints = append(c.Checkpoints, entry.Name())
		case match[2] != "":
			c.Attempts = append(c.Attempts, entry.Name())
		default:
			c.Trash = append(c.Trash, entry.Name())
		}
		number, _ := strconv.ParseUint(match[1]+match[2], 10, 64) // trash has none
		c.last = max(c.last, number)
	}
	slices.SortStableFunc(c.Checkpoints, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return c, err
}

// Sweep makes sure that none of the attempts in c can be committed any more, and frees their space.
func (f Folder) Sweep(c Contents) error {
	for _, name := range c.Attempts {
		if err := f.discard(name); err != nil {
			return fmt.Errorf("cannot discard an unfinished checkpoint: %w", err)
		}
	}
	for _, name := range c.Trash {
		_ = os.RemoveAll(f.path(name)) // see discard
	}
	return nil
}

// Prune discards the checkpoints older than newest, so that keep are left with it. It spares
// those of a newer format. What it cannot discard now, the next Prune tries again.
func (f Folder) Prune(newest string, keep int) {
	c, _ := f.List()
	older := c.Checkpoints[:max(0, slices.Index(c.Checkpoints, newest))]
	for _, name := range older[:max(0, len(older)-(keep-1))] {
		head, _ := f.Checkpoint(name).readManifest(64)
		if !errors.Is(format.CheckVersion(head), format.ErrNewer) {
			_ = f.discard(name)
		}
	}
}

// discard takes a name away at once, so that nothing is ever seen half removed.
func (f Folder) discard(name string) error {
	trash := f.path("trash-" + rand.Text())
	err := os.Rename(f.path(name), trash)
	if err == nil {
		_ = os.RemoveAll(trash) // NFS refuses while a frozen rank has a file open: a later Sweep does it
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }
