package cost

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRaceFollowsTheFasterWayAsThatChanges(t *testing.T) {
	var r Race
	secondWays := func(first, second time.Duration) (turns int) {
		for range 1000 {
			way := r.Next()
			r.Took(way, 1<<20, [...]time.Duration{first, second}[way])
			turns += way
		}
		return turns
	}
	assert.Less(t, secondWays(50*time.Microsecond, 120*time.Microsecond), 30)
	assert.Greater(t, secondWays(190*time.Microsecond, 120*time.Microsecond), 960)
	assert.Less(t, secondWays(50*time.Microsecond, 120*time.Microsecond), 80)
}
