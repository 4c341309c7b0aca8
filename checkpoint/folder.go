package checkpoint

import (
	"context"
	"errors"
	"fmt"

	"github.com/weft/weft/checkpoint/internal/disk"
	"github.com/weft/weft/group"
)

const defaultKeep = 3

// Folder is one rank's handle on a job's checkpoints. It holds nothing open, and serves any group.
//
// Its methods that take a group are collectives: all ranks call them, in one order, each on a Folder
// of its own. Only one job at a time may do so in one place. List and Open are for anyone, at any time.
type Folder struct {
	disk    disk.Folder
	keep    int
	invalid error

	background *Saving           // the latest, or nil
	reached    func(step string) // lets tests stop a rank between any two steps of a save
}

// Option configures a [Folder].
type Option func(*Folder)

// Keep has each save remove all but the last n checkpoints, its own among them. The default is 3.
func Keep(n int) Option { return func(f *Folder) { f.keep = n } }

// NewFolder returns the folder at path, which the first save makes if need be.
func NewFolder(path string, opts ...Option) *Folder {
	f := &Folder{disk: disk.Folder(path), keep: defaultKeep, reached: func(string) {}}
	for _, opt := range opts {
		opt(f)
	}
	switch {
	case path == "":
		f.invalid = errors.New("the folder's path is empty")
	case f.keep < 1:
		f.invalid = fmt.Errorf("cannot keep %d checkpoints: the least is 1", f.keep)
	}
	return f
}

// List returns the names of the checkpoints, oldest first, without checking them.
func (f *Folder) List() ([]string, error) {
	contents, err := f.disk.List()
	return contents.Checkpoints, f.failed("list", errors.Join(f.invalid, err))
}

// fenced has rank 0 discard all unfinished saves and then decide something, which all ranks get.
// After it, no rank that was excluded earlier can commit. If any rank has an objection, nothing happens.
func (f *Folder) fenced(ctx context.Context, g *group.Group, objection error, decide func(disk.Contents) ([]byte, error)) ([]byte, error) {
	var (
		contents disk.Contents
		err      error
	)
	if g.Rank() == 0 {
		f.reached("listing")
		contents, err = f.disk.List()
	}
	// Rank 0 may itself be excluded without knowing. To hear from all ranks after this barrier
	// proves that they were with it after its listing, which so holds no save of a later group.
	if err := g.Barrier(ctx); err != nil {
		return nil, err
	}
	return consult(ctx, g, nil, errors.Join(f.invalid, objection, err), func([][]byte) ([]byte, error) {
		f.reached("sweeping")
		if err := f.disk.Sweep(contents); err != nil {
			return nil, err
		}
		return decide(contents)
	})
}

// failed says where err happened, if it is an error.
func (f *Folder) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("checkpoint: %s %s: %w", doing, f.disk, err)
}
