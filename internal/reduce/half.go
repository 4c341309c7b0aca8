package reduce

import "math"

const (
	infinity32 = 0x7f800000
	infinity16 = 0x7c00
	rebias     = (127 - 15) << 23 // float32's exponent bias less float16's, in place
	dropped    = 23 - 10          // the bits of a float32's fraction that a float16 lacks
)

// Float16From rounds f to the nearest IEEE 754 binary16, ties to even. A NaN becomes quiet, and
// keeps its sign and the top of its payload.
func Float16From(f float32) uint16 {
	bits := math.Float32bits(f)
	sign, magnitude := uint16(bits>>16)&0x8000, bits&^(1<<31)
	switch {
	case magnitude > infinity32:
		return sign | infinity16 | 0x200 | uint16(magnitude>>dropped)&0x3ff
	case magnitude >= (127+16)<<23:
		return sign | infinity16
	case magnitude < (127-14)<<23:
		// Floats just above 0.5 are as far apart as binary16's subnormals, so the addition rounds.
		return sign | uint16(math.Float32bits(math.Float32frombits(magnitude)+0.5))
	}
	return sign | roundOff(magnitude-rebias, dropped)
}

// Float16To returns the value of an IEEE 754 binary16, which is exact.
func Float16To(h uint16) float32 {
	sign, magnitude := uint32(h&0x8000)<<16, uint32(h&0x7fff)
	bits := magnitude<<dropped + rebias
	switch {
	case magnitude >= infinity16:
		bits |= infinity32
	case magnitude < 1<<10:
		bits = math.Float32bits(float32(magnitude) * 0x1p-24)
	}
	return math.Float32frombits(sign | bits)
}

// BFloat16From rounds f to the nearest bfloat16, ties to even. A NaN becomes quiet, and keeps its
// sign and the top of its payload.
func BFloat16From(f float32) uint16 {
	bits := math.Float32bits(f)
	if bits&^(1<<31) > infinity32 {
		return uint16(bits>>16) | 0x40
	}
	return roundOff(bits, 16)
}

// BFloat16To returns the value of a bfloat16, which is exact.
func BFloat16To(h uint16) float32 { return math.Float32frombits(uint32(h) << 16) }

// roundOff drops the low n bits, rounding to nearest even. A carry out of a float's fraction raises
// its exponent, up to infinity, as it should.
func roundOff(bits uint32, n uint) uint16 {
	return uint16((bits + 1<<(n-1) - 1 + bits>>n&1) >> n)
}
