//go:build !linux || !(amd64 || arm64) || weft_portable

package ze

import (
	"github.com/weft/weft/gpu/internal/absent"
	"github.com/weft/weft/internal/device"
)

// New returns a back end that says why it has no devices.
func New() device.Backend { return absent.Backend("ze") }
