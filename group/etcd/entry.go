package etcd

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weft/weft"
)

// entry says where a job's rank 0 is. In etcd it is two words: the epoch and the address.
type entry struct {
	epoch uint64
	host  weft.Address
}

func (e entry) String() string { return fmt.Sprintf("%d %s", e.epoch, e.host) }

// parseEntry ignores any further words, which a later release may add.
func parseEntry(text string) (e entry, err error) {
	words := strings.Fields(text)
	if len(words) < 2 {
		return entry{}, fmt.Errorf("it holds %.40q, not an epoch and an address", text)
	}
	if e.epoch, err = strconv.ParseUint(words[0], 10, 64); err != nil {
		return entry{}, fmt.Errorf("it starts with %.40q, not an epoch", words[0])
	}
	if err = e.host.UnmarshalText([]byte(words[1])); err != nil {
		return entry{}, err
	}
	return e, nil
}

// replaces reports whether e may take the place of an entry whose host may be alive.
func (e entry) replaces(old entry) bool { return e.epoch > old.epoch || e.String() == old.String() }
