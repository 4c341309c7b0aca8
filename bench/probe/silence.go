package main

import (
	"context"
	"time"
)

const silence = 100 * time.Millisecond

// afterSilence contrasts the one-way time to a receiver that has long been blocked with a net.Conn's.
func afterSilence(ctx context.Context, r *rig) (contrast, error) {
	conn, err := acceptConn(ctx, r.peer)
	buf := make([]byte, smallSize)
	on := func(l line) figure {
		return func() (float64, error) {
			time.Sleep(silence)
			return l.oneWay(buf)
		}
	}
	return contrast{on(weftLine(ctx, r.peer)), on(conn)}, err
}
