// Package rlimit names the system's limit in the errors that reaching it causes.
package rlimit

import (
	"errors"
	"fmt"
	"syscall"
)

// Explain adds the descriptor limit to an error that it has caused, and returns any other as it is.
func Explain(err error) error {
	if !errors.Is(err, syscall.EMFILE) {
		return err
	}
	return fmt.Errorf("%w: %s", err, descriptors())
}
