// Package ze drives Intel's GPUs through Level Zero, which it loads at run time, without cgo.
// It is part of weft's engine and no API: programs use package gpu.
package ze
