package reduce

import (
	"math"
	"unsafe"
)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type number interface{ integer | float32 | float64 }

// storage is an element as it lies in memory: an array of bytes, which needs no alignment.
type storage interface {
	[1]byte | [2]byte | [4]byte | [8]byte
}

var portable = implementation{"portable", [...][Xor + 1]Kernel{
	Int8:     integerKernels[int8, [1]byte](),
	Int16:    integerKernels[int16, [2]byte](),
	Int32:    integerKernels[int32, [4]byte](),
	Int64:    integerKernels[int64, [8]byte](),
	Uint8:    integerKernels[uint8, [1]byte](),
	Uint16:   integerKernels[uint16, [2]byte](),
	Uint32:   integerKernels[uint32, [4]byte](),
	Uint64:   integerKernels[uint64, [8]byte](),
	Float16:  halfKernels(Float16To, Float16From),
	BFloat16: halfKernels(BFloat16To, BFloat16From),
	Float32:  numberKernels[float32, [4]byte](),
	Float64:  numberKernels[float64, [8]byte](),
}}

// Were these three inlined, the compiler would inline nothing into the kernels that they make.

//go:noinline
func numberKernels[T number, S storage]() (kernels [Xor + 1]Kernel) {
	for op := Sum; op <= Max; op++ {
		kernels[op] = func(dst, a, b []byte) {
			d, x, y := view[S](dst), view[S](a), view[S](b)
			for i := range d {
				store(&d[i], arithmetic(op, load[T](&x[i]), load[T](&y[i])))
			}
		}
	}
	return kernels
}

//go:noinline
func integerKernels[T integer, S storage]() [Xor + 1]Kernel {
	kernels := numberKernels[T, S]()
	for op := And; op <= Xor; op++ {
		kernels[op] = func(dst, a, b []byte) {
			d, x, y := view[S](dst), view[S](a), view[S](b)
			for i := range d {
				store(&d[i], bitwise(op, load[T](&x[i]), load[T](&y[i])))
			}
		}
	}
	return kernels
}

//go:noinline
func halfKernels(widen func(uint16) float32, narrow func(float32) uint16) (kernels [Xor + 1]Kernel) {
	for op := Sum; op <= Max; op++ {
		kernels[op] = func(dst, a, b []byte) {
			d, x, y := view[[2]byte](dst), view[[2]byte](a), view[[2]byte](b)
			for i := range d {
				store(&d[i], narrow(arithmetic(op, widen(load[uint16](&x[i])), widen(load[uint16](&y[i])))))
			}
		}
	}
	return kernels
}

func arithmetic[T number](op Op, x, y T) T {
	switch op {
	case Sum:
		x += y
	case Product:
		x *= y
	case Min:
		x = min(x, y)
	default:
		x = max(x, y)
	}
	if x != x { //nolint:gocritic // the test for NaN, which integers compile away
		return *(*T)(unsafe.Pointer(&allOnes))
	}
	return x
}

// allOnes is the one NaN that a kernel gives, read at either width.
var allOnes uint64 = math.MaxUint64

func bitwise[T integer](op Op, x, y T) T {
	switch op {
	case And:
		return x & y
	case Or:
		return x | y
	}
	return x ^ y
}

func view[S storage](b []byte) []S {
	var element S
	return unsafe.Slice((*S)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/len(element))
}

func load[T number, S storage](from *S) (v T) {
	*(*S)(unsafe.Pointer(&v)) = *from
	return v
}

func store[T number, S storage](to *S, v T) { *to = *(*S)(unsafe.Pointer(&v)) }
