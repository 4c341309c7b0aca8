//go:build linux && (amd64 || arm64) && !weft_portable

package exampletest

func init() { transports["shm"] = "" } // what wireup chooses unasked
