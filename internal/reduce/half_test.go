package reduce

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

var conversions = map[Type]struct {
	widen  func(uint16) float32
	narrow func(float32) uint16
}{Float16: {Float16To, Float16From}, BFloat16: {BFloat16To, BFloat16From}}

func TestWideningIsExactAndNarrowingUndoesIt(t *testing.T) {
	for typ, c := range conversions {
		f := formats[typ]
		for bits := range uint64(1 << 16) {
			wide, want, back := c.widen(uint16(bits)), f.value(bits), bits
			if math.IsNaN(want) {
				back |= 1 << (f.fraction - 1) // quiet
			} else if math.Float32bits(wide) != math.Float32bits(float32(want)) {
				t.Fatalf("%s %#04x widens to %g, not %g", typ, bits, wide, want)
			}
			if got := c.narrow(wide); got != uint16(back) {
				t.Fatalf("%s %#04x comes back as %#04x", typ, bits, got)
			}
		}
	}
}

// Each format's ties have their low 12 bits clear, so this meets every tie and both its neighbours.
func TestNarrowingRoundsToNearestEven(t *testing.T) {
	for typ, c := range conversions {
		f := formats[typ]
		for high := range uint32(1 << 20) {
			for _, low := range []uint32{0, 1, 0xfff} {
				v := math.Float32frombits(high<<12 | low)
				got, want := uint64(c.narrow(v)), f.round(float64(v))
				if got != want && (!math.IsNaN(f.value(got)) || !math.IsNaN(f.value(want))) {
					t.Fatalf("%g narrows to the %s %#04x, not %#04x", v, typ, got, want)
				}
			}
		}
	}
}

func TestWellKnown16BitFloats(t *testing.T) {
	for v, bits := range map[float32]uint16{1: 0x3c00, -2: 0xc000, 1.0 / 3: 0x3555, 65504: 0x7bff, 65520: 0x7c00, 0x1p-24: 1} {
		assert.Equal(t, bits, Float16From(v), "%g", v)
	}
	for v, bits := range map[float32]uint16{1: 0x3f80, -2: 0xc000, 1.0 / 3: 0x3eab, math.Pi: 0x4049, math.MaxFloat32: 0x7f80} {
		assert.Equal(t, bits, BFloat16From(v), "%g", v)
	}
}
