package rpc

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Releases have said these bytes to each other, so none of them ever changes.
func TestGoldenBytes(t *testing.T) {
	require.Equal(t, "01e807036765740201610131016200", hex.EncodeToString(appendHeader(nil, "get", 1000, Metadata{"b": "", "a": "1"})))
	require.Equal(t, "6e6f05000000", hex.EncodeToString(packError(Errorf(NotFound, "no"))))
	require.EqualValues(t, 0x7_000f_2, callTag(7, 15, openStream))
	require.EqualValues(t, []uint64{14, 15, 0}, []uint64{uint64(dataTag(7)), uint64(overTag(7)), uint64(goodbyeTag)})
	require.Equal(t, []opening{1, 2, 3, 4}, []opening{openCall, openStream, cancelCall, expireCall})
	require.Equal(t, []ending{1, 2, 3, 4, 5, 6}, []ending{value, finished, failed, refused, released, started})
	require.Equal(t, "weft.rpc.calls weft.rpc.data weft.rpc.Health", callSpace+" "+dataSpace+" "+healthMethod)
}

func TestHeaderThatIsCutFailsAndOneThatGrewParses(t *testing.T) {
	whole := appendHeader(nil, "get", time.Second, Metadata{"key": "value"})
	for length := range whole {
		_, err := parseHeader(whole[:length])
		require.ErrorIs(t, err, errHeader)
	}
	h, err := parseHeader(append(whole, "a later field"...))
	require.NoError(t, err)
	require.Equal(t, header{[]byte("get"), time.Second, Metadata{"key": "value"}}, h)
	_, err = parseHeader([]byte{version + 1})
	require.ErrorIs(t, err, errVersion)
}

func FuzzHeader(f *testing.F) {
	f.Add(appendHeader(nil, "get", time.Second, Metadata{"key": "value"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		require.Error(t, parseError(data))
		if h, err := parseHeader(data); err == nil {
			again, err := parseHeader(appendHeader(nil, string(h.method), h.timeout, h.metadata))
			require.NoError(t, err)
			require.Equal(t, h, again)
		}
	})
}
