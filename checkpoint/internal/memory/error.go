package memory

import "fmt"

// Error is a buffer's failure, which says nothing about a checkpoint.
type Error struct {
	op     string
	offset int64 // in the buffer
	cause  error
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s its memory from byte %d: %v", e.op, e.offset, e.cause)
}

func (e *Error) Unwrap() error { return e.cause }
