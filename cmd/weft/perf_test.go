package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/perf"
)

func TestEveryTestVerifiesOnEveryTransport(t *testing.T) {
	var names []string
	for _, test := range perf.Tests {
		names = append(names, test.Name)
	}
	sizes := []int{0, 8, 8 << 10}
	for _, transport := range decoded[hostInfo](t, tool(t, "WEFT_TRANSPORTS=^self", "info", "--json")).Transports {
		for _, progress := range []string{"auto", "pinned"} {
			t.Run(transport.Name+"/"+progress, func(t *testing.T) {
				if transport.Unusable != "" {
					t.Skip(transport.Unusable)
				}
				results := decoded[[]perf.Result](t, tool(t, "WEFT_TRANSPORTS="+transport.Name+" WEFT_PROGRESS="+progress,
					"perf", "-t", strings.Join(names, ","), "-s", "0,8,8K", "-d", "5ms", "--verify", "--json"))
				require.Len(t, results, len(names)*len(sizes))
				for i, result := range results {
					require.Equal(t, names[i/len(sizes)], result.Test)
					require.Equal(t, sizes[i%len(sizes)], result.Size)
					require.Equal(t, transport.Name, result.Transport)
					require.True(t, result.Verified)
					require.Positive(t, result.Iterations)
					require.NotEqual(t, result.Latency == nil, result.Throughput == nil)
				}
			})
		}
	}
}

func TestTableHasARowForEachSizeOfASweep(t *testing.T) {
	printed := succeed(t, tool(t, "", "perf", "-t", " TAG_lat , tag_bw", "-s", "512 k : 1m", "-n", " 7", "--verify"))
	require.Regexp(t, `^test +transport +size +iterations +median µs +p99 µs +messages/s +MB/s
tag_lat +\w+ +512K +7 +[\d.]+ +[\d.]+
tag_lat +\w+ +1M +7 +[\d.]+ +[\d.]+
tag_bw +\w+ +512K +7 +\d+ +[\d.]+
tag_bw +\w+ +1M +7 +\d+ +[\d.]+
$`, printed)
}

func TestServerOutlivesAKilledClientAndEndsOnInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no interrupt signal")
	}
	server := tool(t, "", "perf", "--listen", "127.0.0.1:0")
	stdout, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	address := strings.TrimPrefix(firstLine(t, stdout), listeningPrefix)

	killed := tool(t, "", "perf", address)
	stdout, err = killed.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, killed.Start())
	firstLine(t, stdout)
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())

	for range 2 {
		results := decoded[[]perf.Result](t, tool(t, "", "perf", address, "-t", "tag_rate", "-s", "8", "-n", "100", "--json"))
		require.Equal(t, 100, results[0].Iterations)
	}
	require.NoError(t, server.Process.Signal(os.Interrupt))
	require.NoError(t, server.Wait())
}

func TestPeerDiesWithItsParent(t *testing.T) {
	parent := tool(t, "", "perf")
	stdout, err := parent.StdoutPipe()
	require.NoError(t, err)
	// The peer inherits this pipe, so it ends only when both processes have.
	stderr, err := parent.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	firstLine(t, stdout)
	require.NoError(t, parent.Process.Kill())

	overdue := time.AfterFunc(30*time.Second, func() { _ = stderr.Close() })
	defer overdue.Stop()
	_, err = io.ReadAll(stderr)
	require.NoError(t, err)
	require.Error(t, parent.Wait())
}

func TestCPUProfileCoversBothProcesses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cpu")
	succeed(t, tool(t, "", "perf", "-t", "tag_lat", "-s", "8", "-d", "5ms", "--cpuprofile", path))
	for _, name := range []string{path, path + ".peer"} {
		profile, err := os.ReadFile(name)
		require.NoError(t, err)
		require.NotEmpty(t, profile)
	}
}

func TestWrongFlagsNameThemselvesAndTheChoices(t *testing.T) {
	for args, complaint := range map[string]string{
		"-t tag_late":                      `--test.*"tag_late".*tag_lat, tag_rate, tag_bw`,
		"-s big":                           `--size.*"big".*64K`,
		"-s 1M:8":                          `--size.*smaller size to the larger`,
		"-s 2G":                            `--size.*up to 1G`,
		"-t burst_tail -s 1M":              `--size.*0 to 8K`,
		"-n 0":                             `--count.*from 1 up`,
		"-d 5":                             `--duration.*200ms`,
		"-n 5 -d 1s":                       `--count.*--duration.*not both`,
		"--sizes 8":                        `(?s)--sizes.*--size sizes`,
		"localhost":                        `"localhost".*HOST:PORT`,
		"--listen 7000":                    `--listen.*HOST:PORT`,
		"--listen 127.0.0.1:0 -s 8":        `--size is the client's`,
		"--listen 127.0.0.1:0 127.0.0.1:0": `not both`,
		"--listen 0.0.0.0:0":               `WEFT_INSECURE`,
	} {
		t.Run(args, func(t *testing.T) {
			require.Regexp(t, complaint, fail(t, tool(t, "", strings.Fields("perf "+args)...)))
		})
	}
}

func firstLine(t *testing.T, r io.Reader) string {
	t.Helper()
	line, err := bufio.NewReader(r).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(line)
}
