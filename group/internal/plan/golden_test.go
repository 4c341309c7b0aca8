package plan_test

import (
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/group/internal/plan"
)

// recorder keeps a digest of the messages that one rank sends.
type recorder struct {
	plan.Machine
	digest *uint32
	rank   int
}

func (r recorder) Exchange(to int, send plan.Span, from int, recv plan.Span) {
	if to != plan.Nobody {
		*r.digest = crc32.Update(*r.digest, crc32.IEEETable, fmt.Appendln(nil, r.rank, to, send.Len))
	}
	r.Machine.Exchange(to, send, from, recv)
}

// Ranks of different releases must send each other the same messages.
func TestTheSchedulesHaveNotChanged(t *testing.T) {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(collectives)) {
		digests := make([]uint32, 33)
		for _, size := range []int{2, 3, 5, 8, 12, 33} {
			for _, perHost := range []int{1, 3, size} {
				for _, n := range []int{1, 40, 700, 701} {
					c := trial{n: n, root: 1, blocks: plan.Blocks{Each: n/size + 1}}
					c.network = newNetwork(t, hosts(size, func(rank int) int { return rank / perHost }), plan.Run{Piece: 64, Slice: 16, Small: 8, HasBoard: n%2 == 0})
					c.operation = add
					for rank, node := range c.nodes {
						node.Machine = recorder{node, &digests[rank], rank}
					}
					collectives[name](c)
				}
			}
		}
		lines = append(lines, fmt.Sprintf("%s %08x", name, crc32.ChecksumIEEE(fmt.Append(nil, digests))))
	}
	golden, err := os.ReadFile("testdata/schedules.txt")
	require.NoError(t, err)
	require.Equal(t, strings.Split(strings.TrimSpace(string(golden)), "\n"), lines)
}
