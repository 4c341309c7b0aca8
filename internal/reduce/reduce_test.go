package reduce

import (
	"bytes"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const widest = 64 // bytes in a vector register

// defined yields each type with each operation that it has.
func defined() iter.Seq2[Type, Op] {
	return func(yield func(Type, Op) bool) {
		for t := Int8; t <= Float64; t++ {
			for op := Sum; op <= Xor; op++ {
				if (t <= Uint64 || op <= Max) && !yield(t, op) {
					return
				}
			}
		}
	}
}

// The portable implementation is one of those checked, so the others also equal it.
func TestEveryImplementationGivesTheSerialBits(t *testing.T) {
	for typ, op := range defined() {
		random := rand.New(rand.NewPCG(uint64(typ), uint64(op)))
		size := typ.Size()
		whole := pose(typ, op, operands(random, typ, 150_000/size)) // over two runs of assembly
		for _, impl := range implementations() {
			t.Run(fmt.Sprintf("%s/%s/%s", impl.name, typ, op), func(t *testing.T) {
				kernel := impl.kernels[typ][op]
				solve(t, random, kernel, size, whole)
				for n := 0; n <= 3*widest+size; n += size {
					from := size * random.IntN((len(whole.a)-n)/size)
					solve(t, random, kernel, size, whole.slice(from, from+n))
				}
			})
		}
	}
}

// solve runs kernel into a third array and over each operand, all at random alignments.
func solve(t *testing.T, random *rand.Rand, kernel Kernel, size int, p problem) {
	t.Helper()
	for into, name := range []string{"a", "b", "a third array"} {
		var arrays, got, want [3][]byte
		var start [3]int
		for i, content := range [][]byte{p.a, p.b, make([]byte, len(p.a))} {
			guard := bytes.Repeat([]byte{0xa5}, widest+random.IntN(widest))
			start[i], got[i] = len(guard), slices.Concat(guard, content, guard)
			arrays[i], want[i] = got[i][start[i]:][:len(content)], slices.Clone(got[i])
		}
		copy(want[into][start[into]:], p.want)

		kernel(arrays[into], arrays[0], arrays[1])

		if slices.EqualFunc(got[:], want[:], bytes.Equal) {
			continue
		}
		for i := 0; i < len(p.want); i += size {
			if e := p.slice(i, i+size); !bytes.Equal(e.want, arrays[into][i:i+size]) {
				t.Fatalf("at byte %d of %d, into %s: %x and %x give %x, not %x",
					i, len(p.want), name, e.a, e.b, arrays[into][i:i+size], e.want)
			}
		}
		t.Fatalf("with %d bytes into %s, the kernel also wrote elsewhere", len(p.a), name)
	}
}

func TestKernelsTakeEvery16BitFloat(t *testing.T) {
	for typ, op := range defined() {
		if typ != Float16 && typ != BFloat16 {
			continue
		}
		var pairs [][2]uint64
		for x, all := uint64(0), edges(typ); x < 1<<16; x++ {
			pairs = append(pairs, [2]uint64{x, all[x%uint64(len(all))]})
		}
		p := pose(typ, op, pairs)
		for _, impl := range implementations() {
			t.Run(fmt.Sprintf("%s/%s/%s", impl.name, typ, op), func(t *testing.T) {
				solve(t, rand.New(rand.NewPCG(1, 2)), impl.kernels[typ][op], 2, p)
			})
		}
	}
}

func TestKernelsAllocateNothingAndRefuseShortOperands(t *testing.T) {
	array, short := make([]byte, 2*widest+8), make([]byte, widest)
	for typ, op := range defined() {
		kernel := For(typ, op)
		assert.Zero(t, testing.AllocsPerRun(10, func() { kernel(array, array, array) }), "%s of %s", op, typ)
		assert.Panics(t, func() { kernel(array, short, array) }, "%s of %s", op, typ)
		assert.Panics(t, func() { kernel(array, array, short) }, "%s of %s", op, typ)
	}
}

func TestOnlyDefinedOperationsHaveKernels(t *testing.T) {
	var want [256][256]bool
	for typ, op := range defined() {
		want[typ][op] = true
	}
	for typ := range 256 {
		for op := range 256 {
			require.Equal(t, want[typ][op], For(Type(typ), Op(op)) != nil, "type %d, operation %d", typ, op)
		}
	}
}

func TestNamesAndSizes(t *testing.T) {
	var described []string
	for typ := range Float64 + 2 {
		described = append(described, fmt.Sprint(typ, ":", typ.Size()))
	}
	assert.Equal(t, []string{
		"Type(0):0", "int8:1", "int16:2", "int32:4", "int64:8", "uint8:1", "uint16:2", "uint32:4", "uint64:8",
		"float16:2", "bfloat16:2", "float32:4", "float64:8", "Type(13):0",
	}, described)
	assert.Equal(t, "Op(0) sum product min max and or xor Op(8)", fmt.Sprint(Op(0), Sum, Product, Min, Max, And, Or, Xor, Op(8)))
	assert.Contains(t, []string{"AVX-512", "AVX2", "NEON", "portable"}, Instructions())
}

// BenchmarkKernel counts the bytes of one array.
func BenchmarkKernel(b *testing.B) {
	for _, impl := range implementations() {
		for typ, op := range defined() {
			for _, size := range []int{typ.Size(), 64 << 10} {
				b.Run(fmt.Sprintf("%s/%s/%s/%dB", impl.name, typ, op, size), func(b *testing.B) {
					// As any type these are normal numbers: subnormals are slower on some processors.
					dst, x, y := make([]byte, size), bytes.Repeat([]byte{0x3f}, size), bytes.Repeat([]byte{0x41}, size)
					kernel := impl.kernels[typ][op]
					b.SetBytes(int64(size))
					for b.Loop() {
						kernel(dst, x, y)
					}
				})
			}
		}
	}
}
