package disk

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft"
	"github.com/weft/weft/checkpoint/internal/format"
	"github.com/weft/weft/checkpoint/internal/memory"
)

func list(t *testing.T, f Folder) Contents {
	c, err := f.List()
	require.NoError(t, err)
	return c
}

func sealed(t *testing.T, f Folder) Attempt {
	a, err := f.Begin(list(t, f))
	require.NoError(t, err)
	text, err := (&format.Manifest{Attempt: a.ID, Ranks: 1}).Encode()
	require.NoError(t, err)
	require.NoError(t, f.Seal(a, text))
	return a
}

func TestCommitAndAbandonAgreeOnWhoWon(t *testing.T) {
	f := Folder(filepath.Join(t.TempDir(), "not", "yet"))
	for range 20 {
		a := sealed(t, f)
		var (
			ranks sync.WaitGroup
			won   [3]bool
		)
		ranks.Go(func() { won[1] = f.Abandon(a) })
		ranks.Go(func() { won[0] = f.Commit(a) == nil })
		ranks.Go(func() { won[2] = f.Abandon(a) })
		ranks.Wait()
		there := f.Has(a.Name())
		require.Equal(t, [3]bool{there, there, there}, won)
	}
}

func TestSweptAttemptCannotBeCommittedNorTakeCreditForAnother(t *testing.T) {
	f := Folder(t.TempDir())
	stale := sealed(t, f)
	require.False(t, f.Has(stale.partial()))
	require.NoError(t, f.Sweep(list(t, f)))
	require.ErrorContains(t, f.Commit(stale), "discarded")
	require.Zero(t, list(t, f))

	fresh := sealed(t, f)
	require.Equal(t, stale.Name(), fresh.Name())
	require.NoError(t, f.Commit(fresh))
	require.False(t, f.Abandon(stale))
	require.True(t, f.Abandon(fresh))
}

func TestOnlyOurOwnNamesAreCountedOrRemoved(t *testing.T) {
	f := Folder(t.TempDir())
	theirs := []string{"checkpoint-1", "checkpoint-0000002", "checkpoint-000003.bak", "partial-notes", "trash-can"}
	for _, name := range append([]string{"checkpoint-999998", "checkpoint-999999", "trash-" + rand.Text()}, theirs...) {
		require.NoError(t, os.Mkdir(f.path(name), 0o700))
	}
	require.NoError(t, f.Sweep(list(t, f)))
	require.NoError(t, f.Commit(sealed(t, f)))
	f.Prune("checkpoint-000007", 1) // by a rank that has slept since
	require.Len(t, list(t, f).Checkpoints, 3)
	f.Prune("checkpoint-1000000", 2)
	require.Equal(t, Contents{Checkpoints: []string{"checkpoint-999999", "checkpoint-1000000"}, last: 1e6}, list(t, f))
	for _, name := range theirs {
		require.DirExists(t, f.path(name))
	}
}

func TestAnyStretchIsReadAndCheckedAlone(t *testing.T) {
	f := Folder(t.TempDir())
	array := make([]byte, 3*format.Block+100)
	_, _ = rand.Read(array)
	cuts := []int{0, 7, format.Block + 7, len(array)}
	a := sealed(t, f)
	w, err := f.Writer(a, 0, 0)
	require.NoError(t, err)
	parts := make([]format.Part, len(cuts)-1)
	for i := range parts {
		parts[i], err = w.Append(t.Context(), memory.Of(weft.Bytes(array[cuts[i]:cuts[i+1]])))
		require.NoError(t, err)
		parts[i].Start = int64(cuts[i])
	}
	require.NoError(t, w.Close())
	require.NoError(t, f.Commit(a))
	c := f.Checkpoint(a.Name())
	require.NoError(t, os.Truncate(filepath.Join(string(c), dataFile(0)), int64(len(array)-1)))
	const sound = 3*format.Block + 7 // the last block is cut short

	edge := rapid.Custom(func(t *rapid.T) int {
		return rapid.IntRange(0, 3).Draw(t, "block")*format.Block + rapid.IntRange(0, 10).Draw(t, "byte")
	})
	rapid.Check(t, func(t *rapid.T) {
		x, y := edge.Draw(t, "x"), edge.Draw(t, "y")
		from, to := min(x, y), max(x, y)
		got := make([]byte, to-from)
		err := c.Read(t.Context(), parts, int64(from), memory.Of(weft.Bytes(got)))
		if to > sound && from < to {
			require.ErrorIs(t, err, format.ErrDamaged)
			return
		}
		require.NoError(t, err)
		require.Equal(t, format.Sum(array[from:to]), format.Sum(got))
	})
}
