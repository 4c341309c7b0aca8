//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

// The top bit of a P_Key is membership and the rest names the partition, with
// zero for none. Two limited members cannot talk to each other.
const fullMember = 0x8000

// partition fills in the port's P_Key from a table with so many entries.
func (d *Device) partition(p *Port, entries uint16, wish int) error {
	if p.Link == IWARP {
		return nil
	}
	table := make([]uint16, entries)
	var key [2]byte
	for i := range table {
		if err := ibvQueryPKey.try(d.context, uintptr(p.Number), uintptr(i), uintptr(unsafe.Pointer(&key))); err != nil {
			return err
		}
		table[i] = binary.BigEndian.Uint16(key[:])
	}
	index, err := choosePKey(table, wish)
	if err == nil {
		p.PKeyIndex, p.PKey = index, table[index]
	}
	return err
}

// choosePKey finds the partition wished for, as a full member if it can, or else the first full membership.
func choosePKey(table []uint16, wish int) (index int, err error) {
	var usable []string
	limited := -1
	for i, key := range table {
		partition := int(key &^ fullMember)
		if partition == 0 {
			continue
		}
		wished := wish >= 0 && partition == wish&^fullMember
		if key&fullMember != 0 && (wished || wish < 0) {
			return i, nil
		}
		if wished {
			limited = i
		}
		usable = append(usable, fmt.Sprintf("%#04x", key))
	}
	keys := strings.Join(slices.Compact(usable), ", ")
	switch {
	case limited >= 0:
		return limited, nil
	case len(usable) == 0:
		return 0, errors.New("the port has no P_Key; have the subnet manager add it to a partition")
	case wish < 0:
		return 0, fmt.Errorf("the port is a full member of no partition; set WEFT_RDMA_PKEY to one of %s if its peers are", keys)
	}
	return 0, fmt.Errorf("there is no P_Key %#04x; set WEFT_RDMA_PKEY to auto or one of %s", wish, keys)
}
