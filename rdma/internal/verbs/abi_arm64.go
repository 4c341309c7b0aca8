//go:build linux && !weft_portable

package verbs

const mutexSize = 48 // sizeof(pthread_mutex_t)
