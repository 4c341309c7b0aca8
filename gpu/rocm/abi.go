//go:build linux && (amd64 || arm64) && !weft_portable

package rocm

// A test holds each value against the header, by the expression in its comment.
const (
	invalidValue = 1 // hipErrorInvalidValue
	copyDefault  = 4 // hipMemcpyDefault

	pointerMemoryType = 2 // HIP_POINTER_ATTRIBUTE_MEMORY_TYPE
	pointerSyncMemops = 6 // HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS
	pointerBufferID   = 7 // HIP_POINTER_ATTRIBUTE_BUFFER_ID
	pointerOrdinal    = 9 // HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL

	versionMajor  = 10000000 // HIP_VERSION / HIP_VERSION_MAJOR / 10000000 * 10000000
	memoryDevice5 = 1        // HIP_VERSION_MAJOR < 6 ? hipMemoryTypeDevice : 1
	memoryDevice  = 2        // HIP_VERSION_MAJOR < 6 ? 2 : hipMemoryTypeDevice

	// The one flag that opening a handle takes was 0 in early versions.
	lazyPeerAccess = 1 // hipIpcMemLazyEnablePeerAccess | 1
)
