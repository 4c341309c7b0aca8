//go:build !linux

package inspect

import "context"

// Offer fails with [ErrUnsupported].
func Offer(func() any) (withdraw func(), err error) { return func() {}, ErrUnsupported }

// Read fails with [ErrUnsupported].
func Read(context.Context, int) ([]Snapshot, error) { return nil, ErrUnsupported }
