package worker

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strconv"
	"time"

	"github.com/weft/weft/actors/endpoint/link"
	"github.com/weft/weft/actors/iface"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/wire"
)

// The next place of an address is tried once the last has failed, or has taken this long.
const dialStagger = 100 * time.Millisecond

// Address returns the address by which the worker can be dialled, and opens its port the first time.
func (w *Worker) Address() (wire.Address, error) {
	w.addressMu.Lock()
	defer w.addressMu.Unlock()
	if w.address.Places != nil {
		return w.address, nil
	}
	bind := "127.0.0.1:0"
	if w.config.Insecure || w.config.Guard.Protects() {
		bind = ":0"
	}
	l, err := w.listen(bind, w.Defaults(), false)
	if err != nil {
		return wire.Address{}, err
	}
	port := l.address.Port
	w.address = wire.Address{Worker: w.id, Places: []string{net.JoinHostPort("127.0.0.1", strconv.Itoa(port))}}
	if len(w.config.Advertise) > 0 {
		w.address.Places = w.config.Advertised(port)
	} else if l.address.IP.IsUnspecified() {
		for _, place := range iface.Places(&w.config.Settings, port) {
			w.address.Places = append(w.address.Places, place.Address.String())
		}
	}
	return w.address, nil
}

// DialAddress dials each of the address's places, until the worker that it names answers at one.
func (w *Worker) DialAddress(ctx context.Context, address wire.Address, options EndpointOptions) (*link.Link, error) {
	if len(address.Places) == 0 {
		return nil, &fault.Error{Kind: fault.ErrUnreachable, Cause: errors.New("the address is empty")}
	}
	type outcome struct {
		link *link.Link
		err  error
	}
	options.target = address.Worker
	racing, stop := context.WithCancel(ctx)
	defer stop()
	outcomes, places := make(chan outcome), address.Places
	var winner *link.Link
	var failures error
	for running := 0; running > 0 || len(places) > 0; {
		var next <-chan time.Time
		if len(places) > 0 {
			go func(place string) {
				l, err := w.Dial(racing, place, options)
				outcomes <- outcome{l, err}
			}(places[0])
			running, places, next = running+1, places[1:], time.After(dialStagger)
		}
		select {
		case <-next:
		case o := <-outcomes:
			running, failures = running-1, errors.Join(failures, o.err)
			if o.link != nil && winner != nil {
				o.link.Close()
			} else if o.link != nil {
				winner, places = o.link, nil
				stop()
			}
		}
	}
	if winner == nil {
		return nil, cmp.Or(ctx.Err(), failures)
	}
	return winner, nil
}
