//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

// lanes maps the codes for a link's width.
var lanes = map[uint8]float64{1: 1, 2: 4, 4: 8, 8: 12, 16: 2}

// laneSpeeds maps the codes for a lane's speed to gigabits a second. InfiniBand's
// early generations are named for their signals, of which line coding takes a
// share. Ethernet drivers borrow the codes for what their names say.
var laneSpeeds = map[uint32]struct{ named, infiniBand float64 }{
	1:   {2.5, 2},    // SDR
	2:   {5, 4},      // DDR
	4:   {10, 8},     // QDR
	8:   {10, 10},    // FDR10
	16:  {14, 13.64}, // FDR
	32:  {25, 25},    // EDR
	64:  {50, 50},    // HDR
	128: {100, 100},  // NDR
	256: {200, 200},  // XDR
}

// rate is the bytes a second that a link carries, or zero for unknown codes.
func rate(link Link, width uint8, speed uint32) float64 {
	gigabits := laneSpeeds[speed].named
	if link == InfiniBand {
		gigabits = laneSpeeds[speed].infiniBand
	}
	return lanes[width] * gigabits * 1e9 / 8
}
