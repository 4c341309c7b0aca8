package endpoint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFlushNeedsBothRequestAndAnswer(t *testing.T) {
	asked, answered := (*flushing).asked, (*flushing).answered
	const nothing = 0
	for name, story := range map[string][]struct {
		event            func(*flushing, uint64) (uint64, bool)
		serial, releases uint64
	}{
		"request first":          {{asked, 3, nothing}, {answered, 3, 3}},
		"answer first":           {{answered, 3, nothing}, {asked, 3, 3}},
		"one at a time":          {{asked, 3, nothing}, {asked, 5, nothing}, {answered, 3, 3}, {answered, 5, 5}},
		"requests out of order":  {{asked, 5, nothing}, {asked, 3, nothing}, {answered, 5, 5}},
		"answer beyond requests": {{asked, 3, nothing}, {answered, 9, 3}, {asked, 9, 9}},
		"repeats":                {{asked, 3, nothing}, {answered, 3, 3}, {answered, 3, nothing}, {answered, 1, nothing}},
	} {
		var f flushing
		for i, line := range story {
			release, ok := line.event(&f, line.serial)
			require.Equal(t, line.releases != nothing, ok, "%s, line %d", name, i)
			if ok {
				require.Equal(t, line.releases, release, "%s, line %d", name, i)
			}
		}
	}
}
