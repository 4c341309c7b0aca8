//go:build linux && (amd64 || arm64) && !weft_portable

package cuda

import (
	"fmt"
	"unsafe"

	"github.com/weft/weft/internal/device"
	"github.com/weft/weft/internal/reduce"
)

const (
	blockThreads            = 256
	blocksPerMultiprocessor = 8 // as many threads as one can hold
)

type kernel struct {
	module, function uintptr
	maxBlocks        int
}

// Reduce waits for the driver's compiler on the first use of a type and operation.
func (d *driver) Reduce(s device.Stream, t reduce.Type, op reduce.Op, dst, a, b uintptr, count int) error {
	if reduce.For(t, op) == nil {
		return fmt.Errorf("there is no %s of %s", op, t)
	}
	// A misaligned access would be a fault, which lasts as long as the process.
	if (dst|a|b)%uintptr(t.Size()) != 0 {
		return fmt.Errorf("an array of %s is not aligned", t)
	}
	if count <= 0 {
		return nil
	}
	k, err := d.kernel(operation{t, op})
	if err != nil {
		return err
	}
	vectors := 0
	if (dst|a|b)%vectorBytes == 0 {
		vectors = count * t.Size() / vectorBytes
	}
	steps := max(vectors, count-vectors*vectorBytes/t.Size())
	blocks := min((steps+blockThreads-1)/blockThreads, k.maxBlocks)

	values := [...]uintptr{dst, a, b, uintptr(count), uintptr(vectors)}
	parameters := [...]*uintptr{&values[0], &values[1], &values[2], &values[3], &values[4]}
	return cuLaunchKernel.Try(k.function, uintptr(blocks), 1, 1, blockThreads, 1, 1, 0, uintptr(s), uintptr(unsafe.Pointer(&parameters)), 0)
}

func (d *driver) kernel(o operation) (kernel, error) {
	if k, ok := d.kernels[o]; ok {
		return k, nil
	}
	k := kernel{maxBlocks: max(d.attribute(deviceMultiprocessors), 1) * blocksPerMultiprocessor}
	text, name := []byte(ptxHeader+o.ptx()+"\x00"), []byte(o.name()+"\x00")
	if err := cuModuleLoadData.Try(uintptr(unsafe.Pointer(&k.module)), uintptr(unsafe.Pointer(&text[0]))); err != nil {
		return kernel{}, err
	}
	if err := cuModuleGetFunction.Try(uintptr(unsafe.Pointer(&k.function)), k.module, uintptr(unsafe.Pointer(&name[0]))); err != nil {
		cuModuleUnload.Call(k.module)
		return kernel{}, err
	}
	d.kernels[o] = k
	return k, nil
}
