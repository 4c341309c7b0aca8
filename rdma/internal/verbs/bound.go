//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import "github.com/ebitengine/purego"

// A boundCall is a function with arguments that never change. Passing them to
// purego from here, not as a fresh slice, is what keeps a call from allocating.
type boundCall struct {
	address uintptr
	args    [3]uintptr
}

// bind moves what its arguments point at to the heap, where addresses are
// stable. The caller keeps that memory reachable.
//
//go:uintptrescapes
func bind(address, first, second, third uintptr) boundCall {
	return boundCall{address, [...]uintptr{first, second, third}}
}

func (b *boundCall) call() int32 {
	result, _, _ := purego.SyscallN(b.address, b.args[:]...)
	return int32(result)
}
