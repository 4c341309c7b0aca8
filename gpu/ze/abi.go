//go:build linux && (amd64 || arm64) && !weft_portable

package ze

// A test holds each value against the header, by the name in its comment.
const (
	notReady = 1 // ZE_RESULT_NOT_READY

	initGPUs         = 1 // ZE_INIT_FLAG_GPU_ONLY
	deviceGPU        = 1 // ZE_DEVICE_TYPE_GPU
	groupComputes    = 1 // ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE
	groupCopies      = 2 // ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY
	modeAsynchronous = 2 // ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS
	poolHostVisible  = 1 // ZE_EVENT_POOL_FLAG_HOST_VISIBLE
	scopeHost        = 4 // ZE_EVENT_SCOPE_FLAG_HOST
	memoryHost       = 1 // ZE_MEMORY_TYPE_HOST
	memoryDevice     = 2 // ZE_MEMORY_TYPE_DEVICE
	memoryShared     = 3 // ZE_MEMORY_TYPE_SHARED
	externalDMABuf   = 2 // ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF
	relaxSize        = 1 // ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE

	typeDeviceProperties     = 0x3     // ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES
	typeGroupProperties      = 0x6     // ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES
	typeMemoryProperties     = 0x7     // ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES
	typeContextDesc          = 0xd     // ZE_STRUCTURE_TYPE_CONTEXT_DESC
	typeQueueDesc            = 0xe     // ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC
	typePoolDesc             = 0x10    // ZE_STRUCTURE_TYPE_EVENT_POOL_DESC
	typeEventDesc            = 0x11    // ZE_STRUCTURE_TYPE_EVENT_DESC
	typeDeviceAllocDesc      = 0x15    // ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC
	typeHostAllocDesc        = 0x16    // ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC
	typeAllocationProperties = 0x17    // ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES
	typeExportDesc           = 0x18    // ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC
	typeExportFD             = 0x1a    // ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD
	typePCIProperties        = 0x10008 // ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES
	typeRelaxedDesc          = 0x20001 // ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC
)
