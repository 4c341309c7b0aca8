// Package cuda drives NVIDIA's GPUs through libcuda, which it loads at run time, without cgo.
// It is part of weft's engine and no API: programs use package gpu.
package cuda
