//go:build !linux || !(amd64 || arm64) || weft_portable

package rdma

import (
	"errors"

	"github.com/weft/weft/internal/config"
	"github.com/weft/weft/internal/transport"
)

var errPlatform = errors.New("it needs Linux on amd64 or arm64")

func init() {
	transport.RDMA = &transport.Plugin{
		Open:  func(transport.Environment) (transport.Fabric, error) { return nil, errPlatform },
		Ports: func(*config.Settings) ([]transport.Port, error) { return nil, errPlatform },
	}
}
