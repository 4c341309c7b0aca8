// Package dl loads a GPU vendor's library at run time, without cgo, and calls its functions. They
// return a 32-bit status, which is zero on success.
package dl
