package main

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const beProgram = "ACTORS_TEST_BE_PROGRAM"

// transports gives the value of WEFT_TRANSPORTS that leads to each.
var transports = map[string]string{"tcp": "tcp"}

func TestMain(m *testing.M) {
	if os.Getenv(beProgram) != "" {
		main()
		return
	}
	m.Run()
}

func TestTheForemanOutlastsAPanicAndANodeRestart(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	for transport, setting := range transports {
		t.Run(transport, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, self)
			cmd.Env = append(os.Environ(), beProgram+"=1", "WEFT_TRANSPORTS="+setting, "WEFT_NET_DEVICES=lo,lo0", "GORACE=atexit_sleep_ms=0")
			printed, err := cmd.CombinedOutput()
			require.NoError(t, err, string(printed))
			require.Equal(t, story, string(printed))
		})
	}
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
