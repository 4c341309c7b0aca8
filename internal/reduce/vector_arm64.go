//go:build !weft_portable

package reduce

// Go requires NEON of every arm64 processor.
func vectorImplementations() []*implementation {
	return []*implementation{vectorised("NEON", 16)}
}
