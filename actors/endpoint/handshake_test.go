package endpoint

import (
	"bytes"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/wire"
)

func TestReadingARecordLeavesTheFramesAfterIt(t *testing.T) {
	for _, wrap := range []func(io.Reader) io.Reader{func(r io.Reader) io.Reader { return r }, iotest.OneByteReader} {
		stream := bytes.NewBuffer(append(wire.AppendRecord(nil, hello), "frames"...))
		record, err := readRecord(wrap(stream))
		require.NoError(t, err)
		require.Equal(t, hello, record)
		require.Equal(t, "frames", stream.String())
	}
}

func TestStrangerIsRefusedWithoutWaitingForMore(t *testing.T) {
	_, err := readRecord(io.MultiReader(bytes.NewBufferString("+OK"), iotest.ErrReader(errTrial)))
	require.ErrorIs(t, err, wire.ErrNotWeft)
}
