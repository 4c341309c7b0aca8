package reduce

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
)

// This file works out what the kernels must give, one element at a time and without their code.
// An element is held as its bits.

// format is a binary floating-point format, by the widths of its fields.
type format struct{ exponent, fraction int }

var formats = map[Type]format{Float16: {5, 10}, BFloat16: {8, 7}, Float32: {8, 23}, Float64: {11, 52}}

func (f format) bias() int        { return 1<<(f.exponent-1) - 1 }
func (f format) sign() uint64     { return 1 << (f.exponent + f.fraction) }
func (f format) infinity() uint64 { return (1<<f.exponent - 1) << f.fraction }

func (f format) value(bits uint64) (v float64) {
	magnitude := bits &^ f.sign()
	switch exponent := max(magnitude>>f.fraction, 1); {
	case magnitude > f.infinity():
		v = math.NaN()
	case magnitude == f.infinity():
		v = math.Inf(1)
	default:
		v = math.Ldexp(float64(magnitude-(exponent-1)<<f.fraction), int(exponent)-f.bias()-f.fraction)
	}
	if bits&f.sign() != 0 {
		return -v
	}
	return v
}

func (f format) round(v float64) (bits uint64) {
	if math.IsNaN(v) {
		return f.sign()<<1 - 1
	}
	if math.Signbit(v) {
		bits, v = f.sign(), -v
	}
	exponent := max(math.Ilogb(v), 1-f.bias())
	if exponent > f.bias() {
		return bits | f.infinity()
	}
	significand := uint64(math.RoundToEven(math.Ldexp(v, f.fraction-exponent)))
	return bits | (uint64(exponent+f.bias()-1)<<f.fraction + significand)
}

func serial(t Type, op Op, x, y uint64) uint64 {
	if f, ok := formats[t]; ok {
		return f.round(apply(op, f.value(x), f.value(y)))
	}
	unused := 64 - 8*t.Size()
	switch {
	case op == And:
		return x & y
	case op == Or:
		return x | y
	case op == Xor:
		return x ^ y
	case t <= Int64:
		return uint64(apply(op, int64(x<<unused)>>unused, int64(y<<unused)>>unused)) << unused >> unused
	}
	return apply(op, x, y) << unused >> unused
}

func apply[T int64 | uint64 | float64](op Op, x, y T) T {
	return [...]T{Sum: x + y, Product: x * y, Min: min(x, y), Max: max(x, y)}[op]
}

// edges lists the values of t where arithmetic goes wrong first, each with its top bit clear and set.
func edges(t Type) (values []uint64) {
	top := uint64(1) << (8*t.Size() - 1)
	half := uint64(1) << (4 * t.Size())
	positive := []uint64{0, 1, 2, 3, half - 1, half >> 1, half, top - 2, top - 1}
	if f, ok := formats[t]; ok {
		normal, quiet := uint64(1)<<f.fraction, uint64(1)<<(f.fraction-1)
		tie := math.Ldexp(1, -f.fraction-1) // half the distance from 1 to the next value
		positive = append(positive, normal-1, normal, f.round(tie), f.round(0.5), f.round(1), f.round(1)+1,
			f.round(1.5), f.infinity()-1, f.infinity(), f.infinity()+1, f.infinity()|quiet, f.infinity()|quiet+5)
	}
	for _, v := range positive {
		values = append(values, v, top|v)
	}
	return values
}

// operands returns every pair of t's edges and n random pairs, shuffled. Half of the random pairs
// are close, since a sum of distant floats is just the larger one.
func operands(random *rand.Rand, t Type, n int) (pairs [][2]uint64) {
	for _, x := range edges(t) {
		for _, y := range edges(t) {
			pairs = append(pairs, [2]uint64{x, y})
		}
	}
	bits := 8 * t.Size()
	for i := range n {
		x, difference := random.Uint64()>>(64-bits), random.Uint64()>>(64-bits)
		if i%2 == 0 {
			difference = difference>>random.IntN(bits) ^ random.Uint64N(2)<<(bits-1)
		}
		pairs = append(pairs, [2]uint64{x, x ^ difference})
	}
	random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	return pairs
}

// problem is two arrays and their reduction.
type problem struct{ a, b, want []byte }

func pose(t Type, op Op, pairs [][2]uint64) (p problem) {
	for _, pair := range pairs {
		p.a, p.b = appendElement(p.a, t, pair[0]), appendElement(p.b, t, pair[1])
		p.want = appendElement(p.want, t, serial(t, op, pair[0], pair[1]))
	}
	return p
}

func (p problem) slice(from, to int) problem {
	return problem{p.a[from:to], p.b[from:to], p.want[from:to]}
}

func appendElement(b []byte, t Type, bits uint64) []byte {
	b = binary.LittleEndian.AppendUint64(b, bits)[:len(b)+t.Size()]
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		slices.Reverse(b[len(b)-t.Size():])
	}
	return b
}
