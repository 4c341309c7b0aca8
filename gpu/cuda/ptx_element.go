//go:build linux && (amd64 || arm64) && !weft_portable

package cuda

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/reduce"
)

// In these instructions, # stands for the bits in a word.

// combine returns the PTX that combines the elements at one bit of the words u and v, into u.
func (o operation) combine(u, v string, bit int) string {
	sign := "u"
	if o.t >= reduce.Int8 && o.t <= reduce.Int64 {
		sign = "s"
	}
	take := []string{"mov.b# %x, " + u, "mov.b# %y, " + v}
	put := "mov.b# " + u + ", %z"
	if o.bits() < o.wordBits() {
		field := fmt.Sprintf(", %d, %d", bit, o.bits())
		take = []string{"bfe." + sign + "32 %x, " + u + field, "bfe." + sign + "32 %y, " + v + field}
		put = "bfi.b32 " + u + ", %z, " + u + field
	}
	compute := []string{strings.Replace(integerInstructions[o.op], "?", sign, 1) + " %z, %x, %y"}
	if format, ok := floatFormats[o.t]; ok {
		compute = slices.Concat(format.widen, floatInstructions[o.op], format.narrow, []string{"selp.b# %z, -1, %z, %p"})
	}
	text := strings.Join(slices.Concat(take, compute, []string{put}), ";\n\t") + ";"
	return strings.ReplaceAll(text, "#", fmt.Sprint(o.wordBits()))
}

// A ? is s for signed numbers, and u for the others.
var integerInstructions = map[reduce.Op]string{
	reduce.Sum:     "add.?#",
	reduce.Product: "mul.lo.?#",
	reduce.Min:     "min.?#",
	reduce.Max:     "max.?#",
	reduce.And:     "and.b#",
	reduce.Or:      "or.b#",
	reduce.Xor:     "xor.b#",
}

// Each sets %z from %x and %y, and %p if the result is NaN. Without .ftz, subnormals are kept.
var floatInstructions = map[reduce.Op][]string{
	reduce.Sum:     {"add.rn.f# %z, %x, %y", "setp.nan.f# %p, %z, %z"},
	reduce.Product: {"mul.rn.f# %z, %x, %y", "setp.nan.f# %p, %z, %z"},
	reduce.Min:     choose("lt", "or"),
	reduce.Max:     choose("gt", "and"),
}

// choose stands in for PTX's min and max, which drop a NaN. Equal numbers differ at most in the sign
// of a zero, which a bitwise tie settles.
func choose(comparison, tie string) []string {
	return []string{
		"setp." + comparison + ".f# %p, %x, %y",
		"selp.b# %z, %x, %y, %p",
		"setp.eq.f# %p, %x, %y",
		"@%p " + tie + ".b# %z, %x, %y",
		"setp.nan.f# %p, %x, %y",
	}
}

// widen makes float32s of %x and %y, and narrow rounds %z back to nearest even.
var floatFormats = map[reduce.Type]struct{ widen, narrow []string }{
	reduce.Float64: {},
	reduce.Float32: {},
	reduce.Float16: {
		widen:  []string{"cvt.u16.u32 %half, %x", "cvt.f32.f16 %x, %half", "cvt.u16.u32 %half, %y", "cvt.f32.f16 %y, %half"},
		narrow: []string{"cvt.rn.f16.f32 %half, %z", "cvt.u32.u16 %z, %half"},
	},
	// Only recent devices convert to bfloat16, so this rounds as integers do.
	reduce.BFloat16: {
		widen:  []string{"shl.b32 %x, %x, 16", "shl.b32 %y, %y, 16"},
		narrow: []string{"bfe.u32 %x, %z, 16, 1", "add.u32 %z, %z, %x", "add.u32 %z, %z, 0x7fff", "shr.u32 %z, %z, 16"},
	},
}
