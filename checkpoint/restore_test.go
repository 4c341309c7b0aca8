package checkpoint_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/group"
	"github.com/weft/weft/internal/wefttest"
)

func TestFourRanksRestoreOnAnyNumber(t *testing.T) {
	wefttest.Guard(t)
	dir := t.TempDir()
	four := newJob(t, 4)
	four.succeeds(four.save(dir, 1))
	for _, j := range []*job{four, newJob(t, 3), newJob(t, 5), newJob(t, 1)} {
		c := j.restores(dir, 1)
		require.Equal(t, 4, c.Ranks())
		require.NoError(t, c.Skipped())
		holdsFourRanks(t, c, 1)
	}
}

func holdsFourRanks(t *testing.T, c *checkpoint.Checkpoint, generation int) {
	for rank := range 4 {
		n, err := c.Len(rank, "own")
		require.NoError(t, err)
		require.Equal(t, 3*rank, n)
		got := stateFor(rank, 4, 0)
		require.NoError(t, c.Read(t.Context(), rank, got.pieces()...))
		require.Equal(t, stateFor(rank, 4, generation), got)
	}
	n, err := c.Len(0, "array")
	require.NoError(t, err)
	whole := make([]float32, n)
	require.NoError(t, c.Read(t.Context(), 0, checkpoint.Common("array", whole)))
	require.Equal(t, stateFor(0, 1, generation).slice, whole)
	_, err = c.Len(4, "own")
	require.ErrorContains(t, err, `ranks 0 to 3 saved "own", and no rank 4`)
}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, change(data), 0o600))
}

func TestBadCheckpointIsRefusedByNameAndTheEarlierOneServes(t *testing.T) {
	wefttest.Guard(t)
	j := newJob(t, 3)
	var dir string
	cut := func(data []byte) []byte { return data[:len(data)-1] }
	flip := func(data []byte) []byte { data[len(data)/2] ^= 1; return data }
	older := func([]byte) []byte {
		data, err := os.ReadFile(filepath.Join(dir, "checkpoint-000001", "host-1.data"))
		require.NoError(t, err)
		return data
	}
	newer := func(data []byte) []byte {
		return bytes.Replace(data, []byte("checkpoint 1"), []byte("checkpoint 2"), 1)
	}
	for _, harm := range []struct {
		file   string
		change func([]byte) []byte // nil removes it
		kind   error
		text   string
	}{
		{"host-1.data", flip, checkpoint.ErrDamaged, `rank 2: piece "array": damaged: the 1336 bytes at 0 in host-1.data fail their checksum`},
		{"host-1.data", older, checkpoint.ErrDamaged, "fail their checksum"},
		{"host-0.data", cut, checkpoint.ErrDamaged, "host-0.data ends before byte"},
		{"host-0.data", nil, checkpoint.ErrDamaged, "host-0.data"},
		{"manifest", flip, checkpoint.ErrDamaged, "its manifest fails its checksum"},
		{"manifest", nil, checkpoint.ErrDamaged, "manifest"},
		{"manifest", newer, checkpoint.ErrNewer, "version 2"},
	} {
		dir = t.TempDir()
		j.succeeds(j.save(dir, 1))
		j.succeeds(j.save(dir, 2))
		if path := filepath.Join(dir, "checkpoint-000002", harm.file); harm.change == nil {
			require.NoError(t, os.Remove(path))
		} else {
			rewrite(t, path, harm.change)
		}

		skipped := j.restores(dir, 1).Skipped()
		require.ErrorIs(t, skipped, harm.kind)
		require.ErrorContains(t, skipped, "checkpoint-000002: ")
		require.ErrorContains(t, skipped, harm.text)
		j.fails(j.each(func(ctx context.Context, g *group.Group) error {
			_, err := checkpoint.NewFolder(dir).RestoreNamed(ctx, g, "checkpoint-000002")
			return err
		}), harm.kind, harm.text)

		// With no good one left, the job is not told to start afresh, and its state is untouched.
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "checkpoint-000001")))
		states := []*state{stateFor(0, 3, 7), stateFor(1, 3, 7), stateFor(2, 3, 7)}
		errs := j.restorePieces(dir, func(rank int) pieces { return states[rank].pieces() })
		j.fails(errs, harm.kind, "checkpoint-000002: ")
		for rank, s := range states {
			require.NotErrorIs(t, errs[rank], checkpoint.ErrNotFound)
			require.Equal(t, stateFor(rank, 3, 7), s)
		}

		j.succeeds(j.save(dir, 3, checkpoint.Keep(1)))
		require.Equal(t, "checkpoint-000003", j.restores(dir, 3).Name())
		require.Equal(t, harm.kind == checkpoint.ErrNewer, len(entries(t, dir)) == 2, "only a newer format is spared") //nolint:errorlint // the table's own
	}
}

func TestPiecesThatWereNotSavedSoAreRefused(t *testing.T) {
	wefttest.Guard(t)
	dir, j := t.TempDir(), newJob(t, 2)
	j.succeeds(j.save(dir, 1))
	for want, piece := range map[string]checkpoint.Piece{
		`it has no piece "Own"`:                              checkpoint.Own("Own", []uint16{}),
		`"own" (own, bfloat16) is asked for`:                 checkpoint.Own("own", make([]group.BF16, 3)),
		`"own" (common, uint16) is asked for`:                checkpoint.Common("own", make([]uint16, 3)),
		`saved with 3 elements, and is asked for with 2`:     checkpoint.Own("own", make([]uint16, 2)),
		`saved with 1001 elements, and is asked for with 10`: checkpoint.Slice("array", make([]float32, 2), arrayLen-1),
		`begins at element -1`:                               checkpoint.Slice("array", make([]float32, 2), -1),
	} {
		j.fails(j.restorePieces(dir, func(rank int) pieces { return pieces{piece}[:rank] }), checkpoint.ErrMismatch, want)
	}
}

func TestNoCheckpointIsNotFound(t *testing.T) {
	wefttest.Guard(t)
	dir, j := filepath.Join(t.TempDir(), "run"), newJob(t, 2)
	j.fails(j.restorePieces(dir, func(int) pieces { return nil }), checkpoint.ErrNotFound, dir)
	require.NoDirExists(t, dir)
	j.succeeds(j.save(dir, 1))
	for _, name := range []string{"checkpoint-000002", "", ".", "../run/checkpoint-000001"} {
		_, err := checkpoint.NewFolder(dir).Open(name)
		require.ErrorIs(t, err, checkpoint.ErrNotFound, name)
	}
}
