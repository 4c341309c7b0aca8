package memory

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/wire"
)

// Atomic is an operation on a word of 4 or 8 bytes.
type Atomic struct {
	Op               wire.AtomicOp
	Width            uint8
	Operand, Compare uint64
}

// Valid reports whether a is an operation at all.
func (a Atomic) Valid() bool {
	return a.Op >= wire.AtomicAdd && a.Op <= wire.AtomicCompareAndSwap && (a.Width == 4 || a.Width == 8)
}

// IsWord reports whether p starts with an aligned word of width bytes.
func IsWord(p []byte, width uint8) bool {
	return len(p) >= int(width) && Address(p)&uintptr(width-1) == 0
}

// Apply does a to the word that p starts with, and returns what that held before.
func (a Atomic) Apply(p []byte) uint64 {
	if a.Width == 4 {
		return uint64(apply((*atomic.Uint32)(unsafe.Pointer(&p[0])), a.Op, uint32(a.Operand), uint32(a.Compare)))
	}
	word := (*atomic.Uint64)(unsafe.Pointer(&p[0]))
	if a.Op == wire.AtomicAdd {
		return word.Add(a.Operand) - a.Operand
	}
	return apply(word, a.Op, a.Operand, a.Compare)
}

type word[T any] interface {
	Load() T
	Add(T) T
	And(T) T
	Or(T) T
	Swap(T) T
	CompareAndSwap(T, T) bool
}

func apply[T uint32 | uint64, W word[T]](w W, op wire.AtomicOp, operand, compare T) T {
	switch op {
	case wire.AtomicAdd:
		return w.Add(operand) - operand
	case wire.AtomicAnd:
		return w.And(operand)
	case wire.AtomicOr:
		return w.Or(operand)
	case wire.AtomicSwap:
		return w.Swap(operand)
	case wire.AtomicXor:
		for {
			if old := w.Load(); w.CompareAndSwap(old, old^operand) {
				return old
			}
		}
	default:
		for {
			if old := w.Load(); old != compare || w.CompareAndSwap(old, operand) {
				return old
			}
		}
	}
}

// Load reads the 8-byte word that p starts with.
func Load(p []byte) uint64 { return atomic.LoadUint64((*uint64)(unsafe.Pointer(&p[0]))) }

// Copy is copy, but moves a lone aligned word in one piece, so that it can serve as a flag.
func Copy(dst, src []byte) {
	switch n := uint8(len(src)); {
	case len(src) == 8 && IsWord(dst, n):
		atomic.StoreUint64((*uint64)(unsafe.Pointer(&dst[0])), binary.NativeEndian.Uint64(src))
	case len(src) == 4 && IsWord(dst, n):
		atomic.StoreUint32((*uint32)(unsafe.Pointer(&dst[0])), binary.NativeEndian.Uint32(src))
	default:
		copy(dst, src)
	}
}

// Read is Copy for a source that others may be writing.
func Read(dst, src []byte) {
	switch n := uint8(len(dst)); {
	case len(dst) == 8 && IsWord(src, n):
		binary.NativeEndian.PutUint64(dst, Load(src))
	case len(dst) == 4 && IsWord(src, n):
		binary.NativeEndian.PutUint32(dst, atomic.LoadUint32((*uint32)(unsafe.Pointer(&src[0]))))
	default:
		copy(dst, src)
	}
}
