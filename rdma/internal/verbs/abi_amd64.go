//go:build linux && !weft_portable

package verbs

const mutexSize = 40 // sizeof(pthread_mutex_t)
