package buffer

import "fmt"

// Strided describes count blocks of p, each block bytes long, which start stride bytes apart.
func Strided(p []byte, block, stride, count int) (Buffer, error) {
	switch {
	case block < 0 || count < 0 || stride < block:
		return Buffer{}, fmt.Errorf("%d blocks of %d bytes, %d apart: none may be negative, nor blocks overlap", count, block, stride)
	case block == 0 || count == 0:
		return Buffer{}, nil
	case block > len(p) || count-1 > (len(p)-block)/stride:
		return Buffer{}, fmt.Errorf("%d blocks of %d bytes, %d apart, do not fit in %d bytes", count, block, stride, len(p))
	case count == 1 || stride == block:
		return Bytes(p[:block*count]), nil
	}
	return of(&strided{p, block, stride, count}), nil
}

type strided struct {
	bytes                []byte
	block, stride, count int
}

func (s *strided) size() int { return s.block * s.count }

func (s *strided) run(offset int) []byte {
	start := offset / s.block * s.stride
	return s.bytes[start+offset%s.block : start+s.block]
}
