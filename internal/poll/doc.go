// Package poll is what the progress loop needs from the operating system: a set of
// descriptors to poll or sleep on, and control over its thread.
package poll

// Token names a descriptor's owner in a Set.
type Token int32
