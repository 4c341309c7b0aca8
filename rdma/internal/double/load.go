//go:build linux && (amd64 || arm64) && !weft_portable

package double

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ebitengine/purego"
)

const soname = "libibverbs.so.1"

//go:embed lib
var sources embed.FS

// ErrNoCompiler says that the machine cannot build the double.
var ErrNoCompiler = errors.New("a C compiler and the verbs headers (gcc, libibverbs-dev)")

// Load builds the double and loads it, once. Whoever then asks for libibverbs gets the double,
// so it must come before any use of RDMA.
var Load = sync.OnceValues(func() (*Library, error) {
	dir, err := os.MkdirTemp("", "weft-double")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := build(dir); err != nil {
		return nil, err
	}
	handle, err := purego.Dlopen(filepath.Join(dir, soname), purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	if found, _ := purego.Dlopen(soname, purego.RTLD_NOW); found != handle {
		return nil, errors.New("the real " + soname + " was loaded before its double")
	}
	return bind(handle), nil
})

func build(dir string) error {
	probe := exec.Command("cc", "-E", "-x", "c", "-")
	probe.Stdin = strings.NewReader("#include <infiniband/verbs.h>")
	if probe.Run() != nil {
		return ErrNoCompiler
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(dir, "lib", "*.c"))
	flags := []string{"-shared", "-fPIC", "-O2", "-Wl,-soname," + soname, "-o", filepath.Join(dir, soname)}
	if output, err := exec.Command("cc", append(flags, files...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("compiling the double: %w\n%s", err, output)
	}
	return nil
}
