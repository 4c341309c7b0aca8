package topology_test

import (
	"fmt"
	"io/fs"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/topology"
)

// shape is a made-up host. As on x86, each core's second thread is numbered after all first ones.
type shape struct {
	sockets, nodes, cores, threads int  // each within one of the last
	alternating                    bool // consecutive cores lie on different sockets
}

func (s shape) allCores() int { return s.sockets * s.nodes * s.cores }

func (s shape) cpus() (all []int) {
	for number := range s.allCores() * s.threads {
		all = append(all, number)
	}
	return all
}

func (s shape) sysfs() fs.FS {
	tree := fstest.MapFS{}
	for _, number := range s.cpus() {
		core := number % s.allCores()
		socket, within := core/(s.nodes*s.cores), core%(s.nodes*s.cores)
		if s.alternating {
			socket, within = core%s.sockets, core/s.sockets
		}
		siblings := fmt.Sprint(core)
		for thread := 1; thread < s.threads; thread++ {
			siblings += fmt.Sprint(",", core+thread*s.allCores())
		}
		folder := fmt.Sprint("cpu", number)
		tree[folder+"/topology/physical_package_id"] = &fstest.MapFile{Data: fmt.Appendln(nil, socket)}
		tree[folder+"/topology/thread_siblings_list"] = &fstest.MapFile{Data: fmt.Appendln(nil, siblings)}
		tree[fmt.Sprint(folder, "/node", socket*s.nodes+within/s.cores)] = &fstest.MapFile{Mode: fs.ModeDir}
	}
	return tree
}

func TestRanksAreBoundByThePolicyAndTheMachine(t *testing.T) {
	twoSockets := shape{sockets: 2, nodes: 1, cores: 4, threads: 1}
	fourNodes := shape{sockets: 2, nodes: 2, cores: 2, threads: 1}
	threaded := shape{sockets: 1, nodes: 1, cores: 2, threads: 2}
	for _, c := range []struct {
		why          string
		host         shape
		allowed      []int
		policy       string
		ranks, cores int
		want         string
	}{
		{"neighbours share a socket", twoSockets, nil, "bunch", 4, 0, "[[0 1] [2 3] [4 5] [6 7]]"},
		{"neighbours do not", twoSockets, nil, " Scatter ", 4, 0, "[[0 1] [4 5] [2 3] [6 7]]"},
		{"a core each, together", twoSockets, nil, "bunch", 2, 1, "[[0] [1]]"},
		{"a core each, apart", twoSockets, nil, "scatter", 2, 1, "[[0] [4]]"},
		{"one rank has all", twoSockets, nil, "bunch", 1, 0, "[[0 1 2 3 4 5 6 7]]"},
		{"no share crosses sockets", shape{2, 1, 6, 1, false}, nil, "bunch", 3, 0, "[[0 1 2] [3 4 5] [6 7 8]]"},
		{"unless its size says so", shape{2, 1, 3, 1, false}, nil, "bunch", 3, 2, "[[0 1] [2 3] [4 5]]"},
		{"numbers prove nothing", shape{2, 1, 2, 1, true}, nil, "bunch", 4, 0, "[[0] [2] [1] [3]]"},
		{"sockets before nodes", fourNodes, nil, "scatter", 4, 1, "[[0] [4] [2] [6]]"},
		{"fewer ranks than nodes", fourNodes, nil, "scatter", 2, 0, "[[0 1 2 3] [4 5 6 7]]"},
		{"a core has all its threads", threaded, nil, "bunch", 2, 0, "[[0 2] [1 3]]"},
		{"more ranks than cores", threaded, nil, "bunch", 4, 0, "[[0] [2] [1] [3]]"},
		{"threads of one core are used last", threaded, nil, "scatter", 3, 0, "[[0] [1] [2]]"},
		{"more ranks than threads", shape{1, 1, 2, 1, false}, nil, "bunch", 4, 0, "[[0] [0] [1] [1]]"},
		{"the same, in turn", shape{1, 1, 2, 1, false}, nil, "scatter", 4, 0, "[[0] [1] [0] [1]]"},
		{"within the allowed set", twoSockets, []int{1, 2, 3, 7}, "scatter", 3, 0, "[[1] [7] [2]]"},
		{"a CPU for each", twoSockets, nil, "6, 0-1", 3, 0, "[[6] [0] [1]]"},
		{"a set for each", twoSockets, nil, "0-1,7 : 1", 2, 0, "[[0 1 7] [1]]"},
		{"a set for the only one", twoSockets, nil, "2-3", 1, 0, "[[2 3]]"},
	} {
		if c.allowed == nil {
			c.allowed = c.host.cpus()
		}
		sets, err := topology.Read(c.host.sysfs(), c.allowed).Bind(c.policy, c.ranks, c.cores)
		require.NoError(t, err, c.why)
		assert.Equal(t, c.want, fmt.Sprint(sets), c.why)
	}
}

func TestWithoutSysfsEachCPUIsACore(t *testing.T) {
	sets, err := topology.Read(fstest.MapFS{}, []int{2, 3, 8, 9}).Bind("scatter", 2, 0)
	require.NoError(t, err)
	assert.Equal(t, [][]int{{2, 3}, {8, 9}}, sets)
}

func TestImpossibleBindingSaysWhy(t *testing.T) {
	machine := topology.Read(shape{1, 1, 4, 1, false}.sysfs(), []int{0, 1, 2})
	for _, c := range []struct {
		policy string
		cores  int
		want   string
	}{
		{"bunh", 0, "none, bunch, scatter"},
		{"0::1", 0, "0-3:4-7"},
		{"0,3", 0, "may not use CPU 3, only [0 1 2]"},
		{"0-2", 0, "for 3 ranks, not 2"},
		{"0", 0, "for 1 ranks, not 2"},
		{"0:1", 1, "a list says itself"},
		{"bunch", 2, "2 ranks cannot have 2 cores each: this process may use 3"},
	} {
		_, err := machine.Bind(c.policy, 2, c.cores)
		assert.ErrorContains(t, err, c.want, c.policy)
	}
}

func TestEveryRankGetsAllowedCPUsAndSharesThemOnlyIfItMust(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		upTo := func(most int, name string) int { return rapid.IntRange(1, most).Draw(t, name) }
		host := shape{upTo(3, "sockets"), upTo(2, "nodes"), upTo(4, "cores"), upTo(2, "threads"), rapid.Bool().Draw(t, "alternating")}
		allowed := rapid.SliceOfNDistinct(rapid.SampledFrom(host.cpus()), 1, len(host.cpus()), rapid.ID).Draw(t, "allowed")
		ranks := upTo(2*len(allowed), "ranks")
		sets, err := topology.Read(host.sysfs(), allowed).Bind(rapid.SampledFrom([]string{"bunch", "scatter"}).Draw(t, "policy"), ranks, 0)
		require.NoError(t, err)
		require.Len(t, sets, ranks)
		users := map[int]int{}
		for _, set := range sets {
			require.NotEmpty(t, set)
			for _, number := range set {
				users[number]++
				require.True(t, slices.Contains(allowed, number))
				require.LessOrEqual(t, users[number], (ranks+len(allowed)-1)/len(allowed))
			}
		}
	})
}
