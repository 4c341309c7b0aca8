//go:build !linux

package topology

import "errors"

// Host fails.
func Host() (Machine, error) { return nil, errors.New("ranks can be bound to CPUs only on Linux") }
