//go:build linux && (amd64 || arm64) && !weft_portable

package main

func init() { transports = append(transports, "shm") }
