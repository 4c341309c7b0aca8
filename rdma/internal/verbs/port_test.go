//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPKeyChoice(t *testing.T) {
	for name, c := range map[string]struct {
		table      []uint16
		wish, want int
		err        string
	}{
		"the first full membership": {[]uint16{0, 0x8000, 0x7fff, 0x8002, 0xffff}, -1, 3, ""},
		"a wish":                    {[]uint16{0xffff, 0x8002}, 0x8002, 1, ""},
		"full before limited":       {[]uint16{0x0002, 0x8002, 0x0002}, 0x0002, 1, ""},
		"limited if wished for":     {[]uint16{0xffff, 0x0002}, 0x8002, 1, ""},
		"limited only":              {[]uint16{0x7fff, 0x7fff, 0}, -1, 0, "set WEFT_RDMA_PKEY to one of 0x7fff if"},
		"a vain wish":               {[]uint16{0xffff, 0x0002}, 3, 0, "no P_Key 0x0003; set WEFT_RDMA_PKEY to auto or one of 0xffff, 0x0002"},
		"no partition":              {[]uint16{0, 0x8000}, -1, 0, "the port has no P_Key"},
	} {
		got, err := choosePKey(c.table, c.wish)
		if c.err != "" {
			require.ErrorContains(t, err, c.err, name)
			continue
		}
		require.NoError(t, err, name)
		require.Equal(t, c.want, got, name)
	}
}

func TestPortHasTheLinkAndRateOfItsCodes(t *testing.T) {
	for name, c := range map[string]struct {
		attr     cPortAttr
		link     Link
		gigabits float64
	}{
		"4x QDR, less its line coding": {cPortAttr{activeWidth: 2, activeSpeed: 4}, InfiniBand, 32},
		"4x FDR":                       {cPortAttr{activeWidth: 2, activeSpeed: 16}, InfiniBand, 54.56},
		"12x EDR":                      {cPortAttr{activeWidth: 8, activeSpeed: 32}, InfiniBand, 300},
		"2x HDR":                       {cPortAttr{activeWidth: 16, activeSpeed: 64}, InfiniBand, 100},
		"4x XDR, in the newer member":  {cPortAttr{activeWidth: 2, activeSpeed: 128, activeSpeedEx: 256}, InfiniBand, 800},
		"40G Ethernet":                 {cPortAttr{activeWidth: 2, activeSpeed: 4, linkLayer: linkLayerEthernet}, RoCE, 40},
		"25G iWARP":                    {cPortAttr{activeWidth: 1, activeSpeed: 32, linkLayer: linkLayerEthernet}, IWARP, 25},
		"unknown width":                {cPortAttr{activeWidth: 3, activeSpeed: 32}, InfiniBand, 0},
		"unknown speed":                {cPortAttr{activeWidth: 2, activeSpeed: 3}, InfiniBand, 0},
	} {
		var p Port
		p.describe(&c.attr, c.link == IWARP)
		require.Equal(t, c.link, p.Link, name)
		require.InDelta(t, c.gigabits*1e9/8, p.Rate, 1, name)
	}
}

func TestPortThatIsDownNamesTheCure(t *testing.T) {
	const portDown = portInit - 1
	require.NoError(t, checkState(portActive, InfiniBand))
	require.ErrorContains(t, checkState(portInit, InfiniBand), "subnet manager")
	require.ErrorContains(t, checkState(portArmed, InfiniBand), "subnet manager")
	require.ErrorContains(t, checkState(portDown, InfiniBand), "the cable and the switch")
	require.ErrorContains(t, checkState(portDown, RoCE), "bring its network device up")
}
