//go:build unix

package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const beProgram = "KV_TEST_BE_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(beProgram) != "" {
		main()
		return
	}
	m.Run()
}

func TestClientsShareTheServersStore(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	for name, transports := range map[string]string{"best": "", "tcp": "tcp"} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			kv := func(args ...string) *exec.Cmd {
				cmd := exec.CommandContext(ctx, self, args...)
				cmd.Env = append(os.Environ(), beProgram+"=1", "WEFT_TRANSPORTS="+transports, "WEFT_NET_DEVICES=lo,lo0", "GORACE=atexit_sleep_ms=0")
				return cmd
			}
			server := kv("127.0.0.1:0", "serve")
			stdout, err := server.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, server.Start())
			line, err := bufio.NewReader(stdout).ReadString('\n')
			require.NoError(t, err)
			address := strings.TrimSpace(strings.TrimPrefix(line, "serving at"))

			for _, step := range [][2]string{
				{"put colour blue", ""}, {"put cold yes", ""}, {"put size 3", ""},
				{"get colour", "blue\n"},
				{"get shape", "rpc: not found: no key \"shape\"\n"},
				{"scan col", "\"cold\" = \"yes\"\n\"colour\" = \"blue\"\n"},
			} {
				printed, _ := kv(strings.Fields(address + " " + step[0])...).CombinedOutput()
				require.Equal(t, step[1], string(printed), step[0])
			}
			require.NoError(t, server.Process.Signal(os.Interrupt))
			require.NoError(t, server.Wait())
		})
	}
}
