package main

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// With this set, the test binary is the program, and its nodes have the defect that the value names.
const beProgram = "IODEMO_TEST_BE_PROGRAM"

var transports = []string{"self", "tcp"}

func TestMain(m *testing.M) {
	defect := os.Getenv(beProgram)
	if defect == "" {
		m.Run()
		return
	}
	if slices.Contains(os.Args, "-driven") {
		go plant(defect)
	}
	main()
}

func plant(defect string) {
	switch defect {
	case "leak":
		for range 1000 {
			go func() { select {} }()
			time.Sleep(20 * time.Millisecond)
		}
	case "crash":
		time.Sleep(300 * time.Millisecond)
		os.Exit(3)
	}
}

func chaos(t *testing.T, defect string, args ...string) (string, error) {
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, self, append([]string{"chaos", "-timeout=300ms", "-pause=20ms", "-servers=2", "-clients=2"}, args...)...)
	cmd.Env = append(os.Environ(), beProgram+"="+defect, "GORACE=atexit_sleep_ms=0")
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

func TestChaos(t *testing.T) {
	for _, transport := range transports {
		t.Run(transport, func(t *testing.T) {
			printed, err := chaos(t, "none", "-transport", transport, "-duration=3s")
			require.NoError(t, err, printed)
			require.Regexp(t, `faults: +[1-9]`, printed)
			require.Regexp(t, `flushed: [1-9]\d* requests confirmed`, printed)
			require.Contains(t, printed, "at rest 2")
		})
	}
}

func TestChaosFailsOnADefect(t *testing.T) {
	for defect, complaint := range map[string]string{"leak": "node: not flat", "crash": "node failed: exit status 3"} {
		t.Run(defect, func(t *testing.T) {
			printed, err := chaos(t, defect, "-transport=self", "-duration=200ms", "-patience=3s")
			require.Error(t, err, printed)
			require.Contains(t, printed, complaint)
		})
	}
}
