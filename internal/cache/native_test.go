//go:build amd64 && !weft_portable

package cache

import "golang.org/x/sys/cpu"

// The vector loop is tested wherever it can run, and not only where it is faster.
func init() { prefersVectors = cpu.X86.HasAVX2 } //nolint:gochecknoinits // it comes before every test
