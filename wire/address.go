package wire

import (
	"errors"
	"net/netip"
)

const (
	addressMagic = "wfAD"
	// MaxPlaces is the most places that an address or a Welcome lists.
	MaxPlaces = 32
)

// WorkerID tells workers apart. It is random, and no secret.
type WorkerID [16]byte

// Address says which worker to dial, and where it may be found.
type Address struct {
	Worker WorkerID
	Places []string // each "host:port"
}

// Pack returns the address's bytes.
func (a Address) Pack() []byte {
	body := a.Worker[:]
	body = append(body, uint8(len(a.Places)))
	for _, place := range a.Places {
		body = appendField(body, place)
	}
	return pack(addressMagic, body)
}

// UnpackAddress reads what Pack wrote.
func UnpackAddress(b []byte) (Address, error) {
	f, err := unpack(addressMagic, "address", b)
	if err != nil {
		return Address{}, err
	}
	a := Address{Worker: f.sixteen()}
	for range f.uint8() {
		a.Places = append(a.Places, f.text())
	}
	if f.short || len(a.Places) == 0 || len(a.Places) > MaxPlaces {
		return Address{}, errors.New("the address is incomplete")
	}
	return a, nil
}

// Place is a further address of a listener, at which an extra lane may join.
type Place struct {
	Device  string // the listener's
	Address netip.AddrPort
}

func appendPlaces(b []byte, places []Place) []byte {
	b = append(b, uint8(len(places)))
	for _, place := range places {
		b = appendField(appendField(b, place.Device), place.Address.String())
	}
	return b
}

func parsePlaces(f *fields) (places []Place) {
	for range f.uint8() {
		device := f.text()
		if address, err := netip.ParseAddrPort(f.text()); err == nil && len(places) < MaxPlaces {
			places = append(places, Place{device, address})
		}
	}
	return places
}
