// Package rdma lets weft use InfiniBand, RoCE and iWARP. A program needs only to import it:
//
//	import _ "github.com/weft/weft/rdma"
//
// It loads libibverbs when a worker starts, so it needs no cgo, but it does make the program
// dynamic. Without the library or a device, weft carries on over its other transports.
//
// It has run on the kernel's software devices, and not yet on an adapter.
package rdma
