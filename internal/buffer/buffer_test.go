package buffer

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryCutOfAVectorActsAsOnePiece(t *testing.T) {
	const text = "abcdef"
	for first := range len(text) + 1 {
		for second := range len(text) + 1 - first {
			for offset := range len(text) + 1 {
				parts := [][]byte{make([]byte, first), nil, make([]byte, second), make([]byte, len(text)-first-second)}
				b := Vector(parts)
				require.Equal(t, len(text), b.Len())

				b.Scatter(offset, []byte(text[offset:]+"too long"))
				b.Scatter(0, []byte(text[:offset]))
				require.Equal(t, text, string(bytes.Join(parts, nil)))

				got := make([]byte, len(text)-offset)
				b.Gather(got, offset)
				require.Equal(t, text[offset:], string(got))
			}
		}
	}
}

func TestVectorIsFlatUnlessSeveralPartsHaveBytes(t *testing.T) {
	require.Zero(t, Vector([][]byte{nil, {}}))
	require.Equal(t, Bytes([]byte("a")), Vector([][]byte{nil, []byte("a")}))
	_, flat := Vector([][]byte{{1}, {2}}).Flat()
	require.False(t, flat)
}

func TestVectorDoesNotKeepTheListOfParts(t *testing.T) {
	parts := [][]byte{[]byte("ab"), []byte("cd")}
	b := Vector(parts)
	clear(parts)
	require.Equal(t, "d", string(b.Run(3)))
}
