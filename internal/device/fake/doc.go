// Package fake is a GPU back end in pure Go, for tests and benchmarks of what stands on one.
//
// It is as awkward as a real one. Copies end later, on other goroutines. The CPU cannot touch its
// addresses, which are used again once freed. Its allocations can be opened by other processes. It
// panics when called on the wrong thread, and faults if memory is freed under a copy.
package fake
