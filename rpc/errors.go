package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/weft/weft"
)

// Code is the kind of a failed call, with gRPC's names and numbers. It is an error, so that
// errors.Is(err, rpc.NotFound) works, and a handler may return or wrap one.
type Code uint32

// The codes. Those that the package itself gives say when.
const (
	OK               Code = iota
	Canceled              // the call's context was cancelled, or its client closed
	Unknown               // the handler's error has no code
	InvalidArgument       // the request cannot be encoded or decoded
	DeadlineExceeded      // the call's deadline passed
	NotFound
	AlreadyExists
	PermissionDenied
	ResourceExhausted // a message is above its receiver's limit
	FailedPrecondition
	Aborted
	OutOfRange
	Unimplemented // the server has no such method
	Internal      // the handler panicked, or its reply cannot be encoded or decoded
	Unavailable   // no server could be reached, or it was lost during the call
	DataLoss
	Unauthenticated
)

var codeNames = [...]string{
	"ok", "canceled", "unknown", "invalid argument", "deadline exceeded", "not found", "already exists",
	"permission denied", "resource exhausted", "failed precondition", "aborted", "out of range",
	"unimplemented", "internal", "unavailable", "data loss", "unauthenticated",
}

// Error returns the code's name.
func (c Code) Error() string {
	if uint64(c) < uint64(len(codeNames)) {
		return codeNames[c]
	}
	return fmt.Sprintf("code %d", uint32(c))
}

// Error is a failed call. Its code and up to 4 KiB of its message reach the caller.
type Error struct {
	Code    Code
	Message string

	cause error // on this side
}

// Errorf returns an [*Error], for a handler to fail with.
func Errorf(code Code, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	return &Error{code, cause.Error(), cause}
}

func (e *Error) Error() string { return "rpc: " + e.Code.Error() + ": " + e.Message }

// Unwrap returns the code, and the cause if that lies on this side, such as [weft.ErrPeerLost].
// [Canceled] and [DeadlineExceeded] also are the context's errors of those names.
func (e *Error) Unwrap() []error {
	wrapped := []error{e.Code}
	if e.cause != nil {
		wrapped = append(wrapped, e.cause)
	}
	switch e.Code {
	case Canceled:
		return append(wrapped, context.Canceled)
	case DeadlineExceeded:
		return append(wrapped, context.DeadlineExceeded)
	}
	return wrapped
}

// CodeOf returns the code that a caller would get for err: [OK] for nil, and [Unknown] if it has none.
func CodeOf(err error) Code {
	if err == nil {
		return OK
	}
	if code, ok := errors.AsType[Code](err); ok && code != OK {
		return code
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return DeadlineExceeded
	case errors.Is(err, context.Canceled):
		return Canceled
	}
	return Unknown
}

// interrupted is the error of a call that ctx or the connection cut short with err.
func interrupted(ctx context.Context, err error) error {
	if _, ours := errors.AsType[*Error](err); ours {
		return err
	}
	if ended := ctx.Err(); ended != nil && errors.Is(err, ended) {
		return &Error{CodeOf(ended), err.Error(), err}
	}
	if errors.Is(err, io.EOF) { // which must not pass for the end of a stream
		err = fmt.Errorf("%w: the connection ended in the middle of the call (%s)", weft.ErrPeerLost, err.Error())
	}
	return &Error{Unavailable, err.Error(), err}
}
