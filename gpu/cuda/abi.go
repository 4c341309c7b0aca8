//go:build linux && (amd64 || arm64) && !weft_portable

package cuda

// A test holds each value against the header, by the name in its comment.
const (
	notSupported = 801 // CUDA_ERROR_NOT_SUPPORTED

	pointerMemoryType = 2  // CU_POINTER_ATTRIBUTE_MEMORY_TYPE
	pointerSyncMemops = 6  // CU_POINTER_ATTRIBUTE_SYNC_MEMOPS
	pointerBufferID   = 7  // CU_POINTER_ATTRIBUTE_BUFFER_ID
	pointerIsManaged  = 8  // CU_POINTER_ATTRIBUTE_IS_MANAGED
	pointerOrdinal    = 9  // CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
	pointerHasIPC     = 10 // CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE
	pointerRangeStart = 11 // CU_POINTER_ATTRIBUTE_RANGE_START_ADDR
	pointerRangeSize  = 12 // CU_POINTER_ATTRIBUTE_RANGE_SIZE

	memoryHost   = 1 // CU_MEMORYTYPE_HOST
	memoryDevice = 2 // CU_MEMORYTYPE_DEVICE

	deviceMultiprocessors = 16  // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	deviceFlushOptions    = 117 // CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS
	deviceWritesOrdering  = 118 // CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING
	deviceHasDMABuf       = 124 // CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED

	lazyPeerAccess    = 1    // CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS
	contextSyncMemops = 0x80 // CU_CTX_SYNC_MEMOPS
	handleDMABuf      = 1    // CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD
	writesUnordered   = 0    // CU_GPU_DIRECT_RDMA_WRITES_ORDERING_NONE
	flushByHost       = 1    // CU_FLUSH_GPU_DIRECT_RDMA_WRITES_OPTION_HOST
	flushThisContext  = 0    // CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TARGET_CURRENT_CTX
	flushToOwner      = 100  // CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_OWNER
)
