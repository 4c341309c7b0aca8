// Package fault defines weft's errors, which the front door exports.
package fault

import (
	"errors"
	"strings"
)

// The kinds of error. Package weft documents each.
var (
	ErrPeerLost    = errors.New("peer lost")
	ErrClosed      = errors.New("closed")
	ErrUnreachable = errors.New("unreachable")
	ErrRejected    = errors.New("rejected")
	ErrTruncated   = errors.New("message truncated")
	ErrTooLarge    = errors.New("message too large")
	ErrWithdrawn   = errors.New("message withdrawn")
	ErrAccess      = errors.New("access refused")
	ErrNoHandler   = errors.New("no handler")
	ErrDevice      = errors.New("GPU error")
	ErrNotSent     = errors.New("not sent")
)

// Error is an error of one kind, with where it happened and why.
type Error struct {
	Kind      error
	Peer      string // empty if no single peer is concerned
	Transport string // empty before wireup has chosen one
	Cause     error
}

func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString("weft: ")
	if e.Peer != "" {
		text.WriteString(e.Peer)
		if e.Transport != "" {
			text.WriteString(" over " + e.Transport)
		}
		text.WriteString(": ")
	}
	text.WriteString(e.Kind.Error() + ": " + e.Cause.Error())
	return text.String()
}

func (e *Error) Unwrap() []error { return []error{e.Kind, e.Cause} }

// NotSent marks err as one after which the peer certainly got nothing.
func NotSent(err error) error { return notSent{err} }

// Partly undoes NotSent, for the error of a step that was not the first.
func Partly(err error) error {
	if marked, ok := errors.AsType[notSent](err); ok {
		return marked.cause
	}
	return err
}

type notSent struct{ cause error }

func (e notSent) Error() string   { return e.cause.Error() + " (not sent)" }
func (e notSent) Unwrap() []error { return []error{e.cause, ErrNotSent} }
