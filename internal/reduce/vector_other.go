//go:build !(amd64 || arm64) || weft_portable

package reduce

func vectorImplementations() []*implementation { return nil }
