// Package rocm drives AMD's GPUs through HIP 5 to 7, which it loads at run time, without cgo.
// It is part of weft's engine and no API: programs use package gpu.
package rocm
