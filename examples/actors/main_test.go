package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/examples/internal/exampletest"
)

func TestMain(m *testing.M) { exampletest.Main(main, func() { m.Run() }) }

func TestTheForemanOutlastsAPanicAndANodeRestart(t *testing.T) {
	exampletest.EachTransport(t, func(t *testing.T, _ string) {
		printed, err := exampletest.Command(t).CombinedOutput()
		require.NoError(t, err, string(printed))
		require.Equal(t, story, string(printed))
	})
}

const story = `spawned activator/Remote$squarer
1 squared is 1
2 squared is 4
the squarer says: 3 made me panic, and I am being restarted
4 squared is 16
the squarer is gone: AddressTerminated
spawned activator/Remote$squarer
5 squared is 25
6 squared is 36
`
