//go:build race

package main

// The race detector's own memory is resident too, and grows with every address that has been used.
func init() { slack.ResidentKiB *= 8 }
