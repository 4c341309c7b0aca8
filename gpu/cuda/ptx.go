//go:build linux && (amd64 || arm64) && !weft_portable

package cuda

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/reduce"
)

// A driver compiles PTX of any earlier version and target for its own device.
const ptxHeader = `.version 3.1
.target sm_30
.address_size 64
`

const vectorBytes = 16

// The first loop takes 16 bytes at a time, and the second single elements from where that ends.
// In both, each thread steps by the size of the grid. A word is 32 bits, or 64 for such elements.
const ptxKernel = `
.visible .entry NAME(.param .u64 dst, .param .u64 a, .param .u64 b, .param .u64 count, .param .u64 vectors)
{
	.reg .pred %p;
	.reg .b16 %half;
	.reg .b32 %block, %blocks, %thread, %threads;
	.reg .b64 %dst, %a, %b, %count, %vectors, %first, %step, %i, %at;
	.reg .WORD %u<4>, %v<4>, %x, %y, %z;

	ld.param.u64 %dst, [dst];
	ld.param.u64 %a, [a];
	ld.param.u64 %b, [b];
	ld.param.u64 %count, [count];
	ld.param.u64 %vectors, [vectors];
	cvta.to.global.u64 %dst, %dst;
	cvta.to.global.u64 %a, %a;
	cvta.to.global.u64 %b, %b;
	mov.u32 %block, %ctaid.x;
	mov.u32 %blocks, %nctaid.x;
	mov.u32 %thread, %tid.x;
	mov.u32 %threads, %ntid.x;
	cvt.u64.u32 %first, %thread;
	mad.wide.u32 %first, %block, %threads, %first;
	mul.wide.u32 %step, %blocks, %threads;

	mov.u64 %i, %first;
wide:
	setp.ge.u64 %p, %i, %vectors;
	@%p bra rest;
	mad.lo.u64 %at, %i, 16, %a;
	ld.global.VECTOR US, [%at];
	mad.lo.u64 %at, %i, 16, %b;
	ld.global.VECTOR VS, [%at];
	COMBINE_ALL
	mad.lo.u64 %at, %i, 16, %dst;
	st.global.VECTOR [%at], US;
	add.u64 %i, %i, %step;
	bra wide;
rest:
	mad.lo.u64 %i, %vectors, LANES, %first;
single:
	setp.ge.u64 %p, %i, %count;
	@%p bra done;
	mad.lo.u64 %at, %i, SIZE, %a;
	ld.global.ELEMENT %u0, [%at];
	mad.lo.u64 %at, %i, SIZE, %b;
	ld.global.ELEMENT %v0, [%at];
	COMBINE_ONE
	mad.lo.u64 %at, %i, SIZE, %dst;
	st.global.ELEMENT [%at], %u0;
	add.u64 %i, %i, %step;
	bra single;
done:
	ret;
}
`

// An operation is what one kernel does.
type operation struct {
	t  reduce.Type
	op reduce.Op
}

func (o operation) name() string { return fmt.Sprintf("weft_%s_%s", o.op, o.t) }

func (o operation) bits() int     { return 8 * o.t.Size() }
func (o operation) wordBits() int { return max(o.bits(), 32) }

// ptx returns the kernel, without the header of a module.
func (o operation) ptx() string {
	words := 8 * vectorBytes / o.wordBits()
	var all, us, vs []string
	for word := range words {
		u, v := fmt.Sprintf("%%u%d", word), fmt.Sprintf("%%v%d", word)
		us, vs = append(us, u), append(vs, v)
		for bit := 0; bit < o.wordBits(); bit += o.bits() {
			all = append(all, o.combine(u, v, bit))
		}
	}
	return strings.NewReplacer(
		"NAME", o.name(),
		"WORD", fmt.Sprint("b", o.wordBits()),
		"VECTOR", fmt.Sprintf("v%d.b%d", words, o.wordBits()),
		"ELEMENT", fmt.Sprint("u", o.bits()),
		"SIZE", fmt.Sprint(o.t.Size()),
		"LANES", fmt.Sprint(vectorBytes/o.t.Size()),
		"US", "{"+strings.Join(us, ", ")+"}",
		"VS", "{"+strings.Join(vs, ", ")+"}",
		"COMBINE_ALL", strings.Join(all, "\n\t"),
		"COMBINE_ONE", o.combine("%u0", "%v0", 0),
	).Replace(ptxKernel)
}
