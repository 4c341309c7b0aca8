// Package gpu makes GPU memory a [weft.Buffer], which every call that takes one accepts: sends and
// receives, active messages, regions, puts and gets, collectives and checkpoints. weft chooses the
// fastest path between the two ends, either of which may be on a GPU.
//
// CUDA, ROCm and Level Zero are loaded when a device is first asked for. That needs no cgo, but it
// makes the program dynamic. Errors of a device, or of memory that is not its own, are [weft.ErrDevice].
//
// None of the three has run on hardware yet. They have run against doubles of their libraries.
package gpu
