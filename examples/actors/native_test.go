//go:build linux && (amd64 || arm64) && !weft_portable

package main

func init() { transports["shm"] = "" } // what wireup chooses unasked
