package link

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/wire"
)

func TestLengthsThatAPeerClaimsCannotWrapACounter(t *testing.T) {
	var one, total Counters
	for range 3 {
		one.Received.accessed(&wire.Access{Kind: wire.KindGet, Length: math.MaxUint64 / 3 * 2})
		total.Add(one)
	}
	require.Equal(t, Count{3, math.MaxInt64}, one.Received[Gets])
	require.Equal(t, Count{6, math.MaxInt64}, total.Received[Gets])
}
