package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const beProgram = "PARAMSERVER_TEST_BE_PROGRAM"

// transports gives the value of WEFT_TRANSPORTS that leads to each.
var transports = map[string]string{"tcp": "tcp"}

func TestMain(m *testing.M) {
	if os.Getenv(beProgram) != "" {
		main()
		return
	}
	m.Run()
}

func TestWorkersFindTheWeightsAndLoseNoUpdate(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	for transport, setting := range transports {
		t.Run(transport, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, self, "-workers=3", "-steps=400")
			cmd.Env = append(os.Environ(), beProgram+"=1", "WEFT_TRANSPORTS="+setting, "WEFT_NET_DEVICES=lo,lo0", "GORACE=atexit_sleep_ms=0")
			printed, err := cmd.CombinedOutput()
			require.NoError(t, err, string(printed))
			require.Equal(t, strings.Repeat("a worker joined over "+transport+"\n", 3)+
				"after 1200 updates: [2.000 -3.000 0.500 7.000]\n", string(printed))
		})
	}
}
