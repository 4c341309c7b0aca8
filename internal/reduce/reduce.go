// Package reduce combines arrays of numbers element by element, for the collectives.
//
// Ranks on different processors must agree, so every implementation gives the same bits for every
// input:
//
//   - Integers wrap around.
//   - Floats follow IEEE 754: round to nearest even, with subnormals kept. The 16-bit floats are
//     computed as float32 and rounded back, which gives the correctly rounded result.
//   - Min and Max are Go's: a NaN wins, and -0 is below +0.
//   - A result that is NaN has every bit set, whatever the operands' payloads. Processors differ in
//     which payload they keep and which NaN they invent, and this one costs least to produce.
//
// Hence every operation is commutative to the bit. Elements are in the host's byte order.
package reduce

import "fmt"

// Type is the type of an array's elements.
type Type uint8

// The element types. The zero Type is invalid.
const (
	Int8 Type = iota + 1
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	BFloat16
	Float32
	Float64
)

var types = [...]struct {
	name string
	size int
}{
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Float16: {"float16", 2}, BFloat16: {"bfloat16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
}

// Size returns the bytes in one element, or 0 if t is invalid.
func (t Type) Size() int {
	if t > Float64 {
		return 0
	}
	return types[t].size
}

func (t Type) String() string {
	if t.Size() == 0 {
		return fmt.Sprintf("Type(%d)", uint8(t))
	}
	return types[t].name
}

// Op is a way to combine two elements.
type Op uint8

// The operations. And, Or and Xor are bitwise, for integers only. The zero Op is invalid.
const (
	Sum Op = iota + 1
	Product
	Min
	Max
	And
	Or
	Xor
)

var opNames = [...]string{Sum: "sum", Product: "product", Min: "min", Max: "max", And: "and", Or: "or", Xor: "xor"}

func (op Op) String() string {
	if op < Sum || op > Xor {
		return fmt.Sprintf("Op(%d)", uint8(op))
	}
	return opNames[op]
}

// Kernel sets dst[i] = a[i] op b[i] for each element, and allocates nothing. The slices have one
// length, a whole number of elements, and any alignment. dst may be exactly a or b, but must not
// overlap them otherwise.
type Kernel func(dst, a, b []byte)

// implementation has a kernel for each type and operation that go together.
type implementation struct {
	name    string
	kernels [Float64 + 1][Xor + 1]Kernel
}

var best = implementations()[0]

// implementations lists what this processor can run, the fastest first.
func implementations() []*implementation {
	return append(vectorImplementations(), &portable)
}

// For returns the kernel for op on elements of type t, or nil if there is no such operation.
func For(t Type, op Op) Kernel {
	if t > Float64 || op > Xor {
		return nil
	}
	return best.kernels[t][op]
}

// Instructions names what the kernels use here: "AVX-512", "AVX2", "NEON" or "portable".
func Instructions() string { return best.name }
