//go:build (amd64 || arm64) && !weft_portable

package reduce

// loop is a kernel in assembly for n bytes, a positive multiple of width. On amd64 the width
// chooses between AVX2 and AVX-512.
type loop func(dst, a, b *byte, n, width int)

var loops = [Float64 + 1][Xor + 1]loop{
	Int8:     {Sum: sum8, product8, minInt8, maxInt8, and, or, xor},
	Int16:    {Sum: sum16, product16, minInt16, maxInt16, and, or, xor},
	Int32:    {Sum: sum32, product32, minInt32, maxInt32, and, or, xor},
	Int64:    {Sum: sum64, product64, minInt64, maxInt64, and, or, xor},
	Uint8:    {Sum: sum8, product8, minUint8, maxUint8, and, or, xor},
	Uint16:   {Sum: sum16, product16, minUint16, maxUint16, and, or, xor},
	Uint32:   {Sum: sum32, product32, minUint32, maxUint32, and, or, xor},
	Uint64:   {Sum: sum64, product64, minUint64, maxUint64, and, or, xor},
	Float16:  {Sum: sumFloat16, productFloat16, minFloat16, maxFloat16},
	BFloat16: {Sum: sumBFloat16, productBFloat16, minBFloat16, maxBFloat16},
	Float32:  {Sum: sumFloat32, productFloat32, minFloat32, maxFloat32},
	Float64:  {Sum: sumFloat64, productFloat64, minFloat64, maxFloat64},
}

func and(dst, a, b *byte, n, width int)
func or(dst, a, b *byte, n, width int)
func xor(dst, a, b *byte, n, width int)

func sum8(dst, a, b *byte, n, width int)
func sum16(dst, a, b *byte, n, width int)
func sum32(dst, a, b *byte, n, width int)
func sum64(dst, a, b *byte, n, width int)
func product8(dst, a, b *byte, n, width int)
func product16(dst, a, b *byte, n, width int)
func product32(dst, a, b *byte, n, width int)
func product64(dst, a, b *byte, n, width int)

func minInt8(dst, a, b *byte, n, width int)
func minInt16(dst, a, b *byte, n, width int)
func minInt32(dst, a, b *byte, n, width int)
func minInt64(dst, a, b *byte, n, width int)
func minUint8(dst, a, b *byte, n, width int)
func minUint16(dst, a, b *byte, n, width int)
func minUint32(dst, a, b *byte, n, width int)
func minUint64(dst, a, b *byte, n, width int)
func maxInt8(dst, a, b *byte, n, width int)
func maxInt16(dst, a, b *byte, n, width int)
func maxInt32(dst, a, b *byte, n, width int)
func maxInt64(dst, a, b *byte, n, width int)
func maxUint8(dst, a, b *byte, n, width int)
func maxUint16(dst, a, b *byte, n, width int)
func maxUint32(dst, a, b *byte, n, width int)
func maxUint64(dst, a, b *byte, n, width int)

func sumFloat16(dst, a, b *byte, n, width int)
func productFloat16(dst, a, b *byte, n, width int)
func minFloat16(dst, a, b *byte, n, width int)
func maxFloat16(dst, a, b *byte, n, width int)
func sumBFloat16(dst, a, b *byte, n, width int)
func productBFloat16(dst, a, b *byte, n, width int)
func minBFloat16(dst, a, b *byte, n, width int)
func maxBFloat16(dst, a, b *byte, n, width int)
func sumFloat32(dst, a, b *byte, n, width int)
func productFloat32(dst, a, b *byte, n, width int)
func minFloat32(dst, a, b *byte, n, width int)
func maxFloat32(dst, a, b *byte, n, width int)
func sumFloat64(dst, a, b *byte, n, width int)
func productFloat64(dst, a, b *byte, n, width int)
func minFloat64(dst, a, b *byte, n, width int)
func maxFloat64(dst, a, b *byte, n, width int)
