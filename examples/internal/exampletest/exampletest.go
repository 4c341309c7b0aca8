// Package exampletest lets an example's tests run it as a program, which is their own binary again.
package exampletest

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	beProgram = "EXAMPLETEST_BE_PROGRAM"
	patience  = 2 * time.Minute
)

// transports gives the value of WEFT_TRANSPORTS that leads to each.
var transports = map[string]string{"tcp": "tcp"}

// Main is an example's TestMain. In a process from [Command], and in its children, it calls program.
func Main(program, tests func()) {
	if os.Getenv(beProgram) != "" {
		program()
	} else {
		tests()
	}
}

// Command returns the example's program, confined to loopback. It is killed if it hangs, or outlives the test.
func Command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Env = append(os.Environ(), beProgram+"=1", "WEFT_NET_DEVICES=lo,lo0", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// EachTransport runs a test for each transport that joins this platform's processes.
func EachTransport(t *testing.T, test func(t *testing.T, transport string)) {
	t.Helper()
	for transport, setting := range transports {
		t.Run(transport, func(t *testing.T) {
			t.Setenv("WEFT_TRANSPORTS", setting)
			test(t, transport)
		})
	}
}
