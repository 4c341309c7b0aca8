//go:build !linux || !(amd64 || arm64) || weft_portable

package shm

import (
	"errors"

	"github.com/weft/weft/internal/config"
	"github.com/weft/weft/internal/transport"
)

// Open fails.
func Open(*config.Settings) (transport.Transport, error) {
	return nil, errors.New(name + " needs Linux on amd64 or arm64, built without the weft_portable tag")
}
