package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func build(t *testing.T, tags string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "actors.exe")
	printed, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-tags", tags, "-o", program, ".").CombinedOutput()
	require.NoError(t, err, string(printed))
	return program
}

func run(t *testing.T, program, transport string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "WEFT_TRANSPORTS="+transport, "WEFT_NET_DEVICES=lo,lo0"), &stderr
	printed, err := cmd.Output()
	require.NoError(t, err, "%s%s", printed, &stderr)
	return string(printed)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestTheTwoBuildsDifferOnlyInTheImport(t *testing.T) {
	moved := strings.NewReplacer("go:build protoactor", "go:build !protoactor", "asynkron/protoactor-go", "weft/weft")
	require.Equal(t, read(t, "remote_weft.go"), moved.Replace(read(t, "remote_protoactor.go")))
}

func TestBothPackagesBehaveAlike(t *testing.T) {
	type subject struct{ name, program, transport string }
	ours := build(t, "")
	subjects := []subject{{"protoactor", build(t, "protoactor"), ""}, {"weft/tcp", ours, "tcp"}}
	if runtime.GOOS == "linux" && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64") {
		subjects = append(subjects, subject{"weft/shm", ours, "shm"})
	}
	for _, s := range subjects {
		t.Run(s.name, func(t *testing.T) {
			require.Equal(t, read(t, "testdata/behaviour.txt"), run(t, s.program, s.transport, "behaviour"))
			for _, command := range []string{"request", "oneway"} {
				figure, err := strconv.ParseFloat(strings.TrimSpace(run(t, s.program, s.transport, "-d", "10ms", command)), 64)
				require.NoError(t, err)
				require.Positive(t, figure)
			}
		})
	}
}
