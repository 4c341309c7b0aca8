package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/examples/internal/exampletest"
)

func TestMain(m *testing.M) { exampletest.Main(main, func() { m.Run() }) }

func TestWorkersFindTheWeightsAndLoseNoUpdate(t *testing.T) {
	exampletest.EachTransport(t, func(t *testing.T, transport string) {
		printed, err := exampletest.Command(t, "-workers=3", "-steps=400").CombinedOutput()
		require.NoError(t, err, string(printed))
		require.Equal(t, strings.Repeat("a worker joined over "+transport+"\n", 3)+
			"after 1200 updates: [2.000 -3.000 0.500 7.000]\n", string(printed))
	})
}
