package group

import (
	"fmt"
	"hash/crc32"

	"github.com/weft/weft/internal/reduce"
)

// Op is a way to combine two elements.
type Op struct {
	builtin reduce.Op
	custom  *customOp
}

type customOp struct {
	name   string
	id     uint32
	on     Type
	kernel reduce.Kernel
}

// The operations that are built in. Integers wrap around. Min and Max are Go's: a NaN wins. And, Or
// and Xor are bitwise, for integers only.
var (
	Sum     = Op{builtin: reduce.Sum}
	Product = Op{builtin: reduce.Product}
	Min     = Op{builtin: reduce.Min}
	Max     = Op{builtin: reduce.Max}
	And     = Op{builtin: reduce.And}
	Or      = Op{builtin: reduce.Or}
	Xor     = Op{builtin: reduce.Xor}
)

// NewOp returns an operation on T that all ranks know by the same name. It must be associative, but
// need not commute: a comes from lower ranks than b. combine sets each dst[i] from a[i] and b[i],
// for any part of an array; dst may be a or b.
func NewOp[T Number](name string, combine func(dst, a, b []T)) Op {
	kernel := func(dst, a, b []byte) { combine(AsNumbers[T](dst), AsNumbers[T](a), AsNumbers[T](b)) }
	const aboveBuiltin = 1 << 8
	return Op{custom: &customOp{name, crc32.ChecksumIEEE([]byte(name)) | aboveBuiltin, TypeOf[T](), kernel}}
}

func (op Op) String() string {
	if op.custom != nil {
		return fmt.Sprintf("%q", op.custom.name)
	}
	return op.builtin.String()
}

func (op Op) id() uint32 {
	if op.custom != nil {
		return op.custom.id
	}
	return uint32(op.builtin)
}

func (op Op) kernel(t Type) (reduce.Kernel, error) {
	kernel := reduce.For(reduce.Type(t), op.builtin)
	if op.custom != nil && op.custom.on == t {
		kernel = op.custom.kernel
	}
	if kernel == nil {
		return nil, fmt.Errorf("there is no operation %v on %v", op, t)
	}
	return kernel, nil
}
