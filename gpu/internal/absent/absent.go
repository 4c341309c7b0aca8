// Package absent is the GPU back end of a program that cannot load the vendors' libraries.
package absent

import (
	"errors"
	"fmt"

	"github.com/weft/weft/internal/device"
)

// Backend has a name and no devices.
type Backend string

// Name implements [device.Backend].
func (b Backend) Name() string { return string(b) }

// Devices implements [device.Backend].
func (b Backend) Devices() ([]device.Info, error) { return nil, b.reason() }

// Locate implements [device.Backend].
func (b Backend) Locate(uintptr) (int, error) { return 0, b.reason() }

// Open implements [device.Backend].
func (b Backend) Open(int, uintptr) (device.Driver, error) { return nil, b.reason() }

func (b Backend) reason() error {
	return fmt.Errorf("%w: %s needs Linux on amd64 or arm64, and a build without the tag weft_portable", errors.ErrUnsupported, string(b))
}
