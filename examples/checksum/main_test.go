//go:build unix

package main

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/examples/internal/exampletest"
)

func TestMain(m *testing.M) { exampletest.Main(main, func() { m.Run() }) }

func command(t *testing.T, args ...string) *exec.Cmd {
	return exampletest.Command(t, append([]string{"-v", "-workers=2"}, args...)...)
}

func run(t *testing.T, wantStatus int, args ...string) (stdout, stderr string) {
	var out, report strings.Builder
	cmd := command(t, args...)
	cmd.Stdout, cmd.Stderr = &out, &report
	err := cmd.Run()
	require.Equal(t, wantStatus, cmd.ProcessState.ExitCode(), "%v\n%s", err, &report)
	return out.String(), report.String()
}

// write makes a file of random bytes, and returns their sum in hex.
func write(t *testing.T, path string, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(path))).Read(data)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

func TestSumsComeInOrderOfName(t *testing.T) {
	t.Chdir(t.TempDir())
	var want strings.Builder
	for i, size := range []int{3*pieceSize + 5, 0, 1, 8 << 10, 8<<10 + 1, pieceSize - 1, pieceSize, pieceSize + 1} {
		path := fmt.Sprintf("top/a/%d", i)
		fmt.Fprintf(&want, "%s  %s\n", write(t, path, size), path)
	}
	for i := range lookAhead + 100 {
		path := fmt.Sprintf("top/b/c/%04d", i)
		fmt.Fprintf(&want, "%s  %s\n", write(t, path, i), path)
	}
	require.NoError(t, os.Symlink("a", "top/link to a folder"))
	require.NoError(t, os.Symlink("a/1", "top/link to a file"))
	require.NoError(t, os.Mkdir("top/empty", 0o700))

	exampletest.EachTransport(t, func(t *testing.T, transport string) {
		stdout, stderr := run(t, 0, "top")
		require.Equal(t, want.String(), stdout)
		require.Equal(t, 2, strings.Count(stderr, "connected over "+transport), stderr)
	})
}

func TestNamesAreEscapedAsBySha256sum(t *testing.T) {
	t.Chdir(t.TempDir())
	want := `\` + write(t, `a\b`, 1) + `  ./a\\b` + "\n" +
		`\` + write(t, "b\nc", 1) + `  ./b\nc` + "\n" +
		`\` + write(t, "c\rd", 1) + `  ./c\rd` + "\n" +
		write(t, "d é\t", 1) + "  ./d é\t\n"
	stdout, _ := run(t, 0, ".")
	require.Equal(t, want, stdout)
}

func TestPathsAreSpelledAsByFind(t *testing.T) {
	t.Chdir(t.TempDir())
	sum := write(t, "d/f", 1)
	require.NoError(t, os.Symlink("d", "link"))
	for dir, want := range map[string]string{
		"d/": "d/f", "d//": "d//f", "./d/../d": "./d/../d/f", "link": "link/f", "d/f": "d/f",
	} {
		stdout, _ := run(t, 0, dir)
		require.Equal(t, sum+"  "+want+"\n", stdout)
	}
}

func TestEmptyFolderPrintsNothing(t *testing.T) {
	stdout, _ := run(t, 0, t.TempDir())
	require.Empty(t, stdout)
}

func TestWrongArgumentsAreExplained(t *testing.T) {
	_, stderr := run(t, 1, filepath.Join(t.TempDir(), "absent"))
	require.Contains(t, stderr, "absent: no such file")
	_, stderr = run(t, 2)
	require.Contains(t, stderr, "usage:")
	_, stderr = run(t, 2, "-workers=0", t.TempDir())
	require.Contains(t, stderr, "at least 1")
}

// Permissions do not stop root, but a path that is too long stops everyone.
func TestUnreadableFileIsAnError(t *testing.T) {
	top, name := t.TempDir(), strings.Repeat("n", 200)
	dir := top
	for os.Mkdir(filepath.Join(dir, name), 0o700) == nil {
		dir = filepath.Join(dir, name)
	}
	deepest, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer deepest.Close()
	require.NoError(t, deepest.WriteFile(name, nil, 0o600))

	stdout, stderr := run(t, 1, top)
	require.Empty(t, stdout)
	require.Contains(t, stderr, "file name too long")
}

func TestKilledWorkerIsAnError(t *testing.T) {
	exampletest.EachTransport(t, func(t *testing.T, _ string) {
		busy := startBusy(t)
		require.NoError(t, syscall.Kill(busy.workers[0], syscall.SIGKILL))
		require.Regexp(t, "checksum: .*worker", busy.requireFailure(t))
	})
}

func TestTerminatedCoordinatorEndsItsWorkers(t *testing.T) {
	busy := startBusy(t)
	require.NoError(t, busy.cmd.Process.Signal(syscall.SIGTERM))
	require.Contains(t, busy.requireFailure(t), "terminated")
}

func TestWorkersLeaveAKilledCoordinator(t *testing.T) {
	busy := startBusy(t)
	require.NoError(t, busy.cmd.Process.Kill())
	report, err := io.ReadAll(busy.stderr) // ends once the workers, who share it, have gone
	require.NoError(t, err)
	require.Equal(t, 2, strings.Count(string(report), "peer lost"), "%s", report)
	require.Error(t, busy.cmd.Wait())
}

// busyRun is a coordinator whose workers have connected, and have minutes of work each.
type busyRun struct {
	cmd     *exec.Cmd
	stderr  *bufio.Reader
	workers []int
}

func startBusy(t *testing.T) busyRun {
	dir := t.TempDir()
	for _, name := range []string{"a", "b"} {
		write(t, filepath.Join(dir, name), 0)
		require.NoError(t, os.Truncate(filepath.Join(dir, name), 1<<40)) // sparse
	}
	cmd := command(t, dir)
	pipe, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	busy := busyRun{cmd: cmd, stderr: bufio.NewReader(pipe)}
	for range 4 { // each worker starts and connects
		text, err := busy.stderr.ReadString('\n')
		require.NoError(t, err)
		var pid int
		if _, err := fmt.Sscanf(text, "started worker %d", &pid); err == nil {
			busy.workers = append(busy.workers, pid)
		}
	}
	require.Len(t, busy.workers, 2)
	return busy
}

func (b busyRun) requireFailure(t *testing.T) (stderr string) {
	report, err := io.ReadAll(b.stderr)
	require.NoError(t, err)
	require.EqualError(t, b.cmd.Wait(), "exit status 1", "%s", report)
	for _, pid := range b.workers {
		require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH, "a worker outlived the coordinator")
	}
	return string(report)
}
