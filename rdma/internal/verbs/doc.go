// Package verbs is a thin, typed binding of libibverbs and librdmacm, which it
// loads at run time, without cgo. It exists on 64-bit Linux only.
//
// The data path is [CQ.Poll], [CQ.Arm], [SRQ.Post] and [QP.Post]. The caller
// serialises these calls for each [Device]. They allocate nothing and make one
// call into the library each. All other calls may run concurrently, on any
// goroutine, until their object is closed.
//
// An error from a library names the verb and wraps a [syscall.Errno]. Close
// methods report nothing, because the device may have gone.
//
// The files named abi_*.go mirror the C headers, and a test holds all that they
// declare against the C compiler. There, a struct's first tag names its C type
// and the other tags its members; a constant's comment is its C expression.
package verbs
