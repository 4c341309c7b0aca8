package format

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func sample() *Manifest {
	return &Manifest{Attempt: "A", Ranks: 2, Pieces: []Piece{
		{Label{"../\n", Own, "uint8"}, []Part{{Size: 3, Sums: []uint32{1}}, {Rank: 1, Host: 1, Sums: []uint32{}}}},
		{Label{"rows", Slice, "float32"}, []Part{
			{Rank: 1, Host: 1, Size: Block + 4, Sums: []uint32{2, 3}},
			{Start: Block + 4, Offset: 3, Size: 8, Sums: []uint32{4}},
		}},
	}}
}

// sealed returns a file with the right checksum, whatever its body.
func sealed(body []byte) []byte {
	text := slices.Concat([]byte("weft checkpoint 1\n"), body, []byte("\n"))
	return append(text, trailer(text)...)
}

func TestSumIsCRC32C(t *testing.T) {
	require.Equal(t, uint32(0xe3069283), Sum([]byte("123456789")))
}

func TestManifestSurvivesItsFile(t *testing.T) {
	text, err := sample().Encode()
	require.NoError(t, err)
	m, err := Parse(text)
	require.NoError(t, err)
	require.Equal(t, sample(), m)
}

func TestEveryCutAndEveryFlippedBitIsRefused(t *testing.T) {
	text, err := sample().Encode()
	require.NoError(t, err)
	for i := range text {
		_, err := Parse(text[:i])
		require.ErrorIs(t, err, ErrDamaged, "cut at %d", i)
		for bit := range 8 {
			flipped := bytes.Clone(text)
			flipped[i] ^= 1 << bit
			_, err := Parse(flipped)
			require.Error(t, err, "bit %d of byte %d", bit, i)
		}
	}
}

func TestNewerVersionIsNamedWhateverFollows(t *testing.T) {
	_, err := Parse([]byte("weft checkpoint 12\n\x00\x01"))
	require.ErrorIs(t, err, ErrNewer)
	require.ErrorContains(t, err, "version 12, and this program reads up to 1")
}

func TestManifestThatMakesNoSenseIsNeitherWrittenNorRead(t *testing.T) {
	for _, c := range []struct {
		want  string
		spoil func(m *Manifest, own, rows *Piece)
	}{
		{"0 ranks", func(m *Manifest, _, _ *Piece) { m.Ranks = 0 }},
		{"2 parts for 3 ranks", func(m *Manifest, _, _ *Piece) { m.Ranks = 3 }},
		{"a name is 1 to 1024 bytes", func(_ *Manifest, own, _ *Piece) { own.Name = strings.Repeat("a", MaxName+1) }},
		{"repeated", func(_ *Manifest, own, _ *Piece) { own.Name = "rows" }},
		{"unknown kind", func(_ *Manifest, own, _ *Piece) { own.Kind = "borrowed" }},
		{"unknown type", func(_ *Manifest, own, _ *Piece) { own.Type = "int7" }},
		{"not all of rank 1's", func(_ *Manifest, own, _ *Piece) { own.Parts[1].Rank = 0 }},
		{"impossible", func(_ *Manifest, _, rows *Piece) { rows.Parts[0].Sums = nil }},
		{"impossible", func(_ *Manifest, _, rows *Piece) { rows.Parts[0].Host = -1 }},
		{"impossible", func(_ *Manifest, _, rows *Piece) { rows.Parts[0].Offset = 1 << 62 }},
		{"impossible", func(_ *Manifest, _, rows *Piece) { rows.Parts[1].Size = 7 }},
		{"no rank has elements 262145 to 262146", func(_ *Manifest, _, rows *Piece) { rows.Parts[1].Start += 8 }},
		{"ranks 1 and 0 both have element 262144", func(_ *Manifest, _, rows *Piece) { rows.Parts[1].Start -= 4 }},
	} {
		m := sample()
		c.spoil(m, &m.Pieces[0], &m.Pieces[1])
		_, err := m.Encode()
		require.ErrorIs(t, err, ErrMismatch)
		require.ErrorContains(t, err, c.want)

		body, err := json.Marshal(m)
		require.NoError(t, err)
		_, err = Parse(sealed(body))
		require.ErrorIs(t, err, ErrDamaged)
		require.ErrorContains(t, err, c.want)
	}
}

func FuzzParse(f *testing.F) {
	body, err := json.Marshal(sample())
	require.NoError(f, err)
	f.Add(body)
	f.Add(sealed(body))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, text := range [][]byte{input, sealed(input)} {
			m, err := Parse(text)
			if err != nil {
				continue
			}
			for _, p := range m.Pieces {
				found, err := m.Find(p.Name)
				require.NoError(t, err)
				parts, size := found.Array(m.Ranks - 1)
				for _, part := range parts {
					size -= part.Size
				}
				require.Zero(t, size)
			}
			again, err := m.Encode()
			require.NoError(t, err)
			same, err := Parse(again)
			require.NoError(t, err)
			require.Equal(t, m, same)
		}
	})
}
