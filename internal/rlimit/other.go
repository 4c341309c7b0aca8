//go:build !unix

package rlimit

func descriptors() string { return "the process has reached its limit" }
