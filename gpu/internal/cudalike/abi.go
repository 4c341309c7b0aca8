//go:build linux && (amd64 || arm64) && !weft_portable

package cudalike

// Each comment has CUDA's name and then HIP's. Tests hold the values against both headers.
const (
	notReady           = 600 // CUDA_ERROR_NOT_READY, hipErrorNotReady
	hostPortable       = 1   // CU_MEMHOSTALLOC_PORTABLE, hipHostMallocPortable
	streamNonBlocking  = 1   // CU_STREAM_NON_BLOCKING, hipStreamNonBlocking
	eventDisableTiming = 2   // CU_EVENT_DISABLE_TIMING, hipEventDisableTiming
	streamPerThread    = 2   // (size_t)CU_STREAM_PER_THREAD, (size_t)hipStreamPerThread
	captureRelaxed     = 2   // CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed
)
