package wire

import "errors"

const keyMagic = "wfKY"

// Rights are what a key allows.
type Rights uint8

// The bits of Rights.
const (
	MayRead Rights = 1 << iota
	MayWrite
	MayAtomic

	AllRights = MayRead | MayWrite | MayAtomic
)

// Key names a region and proves the right to it. The rest spares a round trip: the owner checks again.
type Key struct {
	Region    uint64
	Secret    Secret
	Size      uint64
	Rights    Rights
	Shareable bool // a peer on the same host may map it
}

// Pack returns the key's bytes.
func (k Key) Pack() []byte {
	body := le.AppendUint64(append(le.AppendUint64(nil, k.Region), k.Secret[:]...), k.Size)
	return pack(keyMagic, append(body, byte(k.Rights), flagIf(k.Shareable, 1)))
}

// UnpackKey reads what Pack wrote.
func UnpackKey(b []byte) (Key, error) {
	f, err := unpack(keyMagic, "key", b)
	if err != nil {
		return Key{}, err
	}
	k := Key{f.uint64(), f.sixteen(), f.uint64(), Rights(f.uint8()), f.uint8()&1 != 0}
	if f.short {
		return Key{}, errors.New("the key is incomplete")
	}
	return k, nil
}
