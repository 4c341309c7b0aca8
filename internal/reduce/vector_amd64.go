//go:build !weft_portable

package reduce

import "golang.org/x/sys/cpu"

func vectorImplementations() (have []*implementation) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasF16C {
		return nil
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ {
		have = append(have, vectorised("AVX-512", 64))
	}
	return append(have, vectorised("AVX2", 32))
}
