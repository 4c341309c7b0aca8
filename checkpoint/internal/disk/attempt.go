package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/weft/weft/checkpoint/internal/format"
)

// The umask decides who may read a checkpoint, as for any file that a program writes.
const (
	folderMode = 0o777
	fileMode   = 0o666
)

// Attempt is one try at writing a checkpoint.
type Attempt struct {
	Number uint64
	ID     string
}

// Name returns what the checkpoint is called once it is committed.
func (a Attempt) Name() string { return fmt.Sprintf("checkpoint-%06d", a.Number) }

func (a Attempt) partial() string { return fmt.Sprintf("partial-%06d-%s", a.Number, a.ID) }

// Begin makes an attempt's folder, and f itself if need be. Its number follows all those in c.
func (f Folder) Begin(c Contents) (Attempt, error) {
	a := Attempt{c.last + 1, rand.Text()}
	if a.Number > maxNumber {
		return a, fmt.Errorf("no number is left after %d", c.last)
	}
	if err := makeLasting(filepath.Clean(string(f))); err != nil {
		return a, err
	}
	return a, os.Mkdir(f.path(a.partial()), folderMode)
}

// Seal adds the manifest to an attempt whose data files are complete, and makes it all last.
func (f Folder) Seal(a Attempt, manifest []byte) error {
	file, err := f.create(a, manifestFile)
	if err != nil {
		return err
	}
	if _, err := file.Write(manifest); err != nil {
		return errors.Join(err, file.Close())
	}
	return errors.Join(file.Sync(), file.Close(), syncFolder(f.path(a.partial())))
}

// Commit turns a sealed attempt into a checkpoint, unless it has been discarded.
func (f Folder) Commit(a Attempt) error {
	err := os.Rename(f.path(a.partial()), f.path(a.Name()))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("another rank or job has discarded this save: %w", err)
	}
	if err != nil {
		return err
	}
	return syncFolder(string(f))
}

// Abandon discards an attempt, and reports whether that came too late because it is committed.
// Any number of ranks may call it, also while another calls Commit.
func (f Folder) Abandon(a Attempt) (committed bool) {
	_ = f.discard(a.partial()) // the next Sweep does it, or says why not
	text, _ := f.Checkpoint(a.Name()).Manifest()
	m, err := format.Parse(text)
	return err == nil && m.Attempt == a.ID && syncFolder(string(f)) == nil
}

func (f Folder) create(a Attempt, name string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(f.path(a.partial()), name), os.O_WRONLY|os.O_CREATE, fileMode)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w (all ranks must see one folder, and no other job may save or restore there)", err)
	}
	return file, err
}

// makeLasting is os.MkdirAll for folders that must outlive a loss of power.
func makeLasting(path string) error {
	_, err := os.Stat(path)
	parent := filepath.Dir(path)
	if !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := makeLasting(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(path, folderMode); err != nil {
		return err
	}
	return syncFolder(parent)
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot flush a folder
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
