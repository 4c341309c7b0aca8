package weft

import (
	"github.com/weft/weft/actors/endpoint/link"
	"github.com/weft/weft/internal/match"
)

// Tag labels a message. All 64 bits are the program's.
type Tag uint64

// Match selects messages by their tag. The zero value is [Any].
type Match struct{ inner link.Match }

// Exact matches one tag. Its cost does not grow with the number of receives or messages that wait.
func Exact(tag Tag) Match { return Masked(tag, Tag(match.Exact)) }

// Masked matches the tags that agree with tag in the bits set in mask.
func Masked(tag, mask Tag) Match { return Match{link.Match{Tag: uint64(tag), Mask: uint64(mask)}} }

// Any matches every tag.
func Any() Match { return Match{} }

// Status describes a message.
type Status struct {
	Tag  Tag
	Len  int       // in full, even if the buffer was shorter
	From *Endpoint // the pointer that Dial or Accept gives; nil for a send
}

func statusOf(s link.Status) Status { return Status{Tag(s.Tag), s.Len, (*Endpoint)(s.From)} }

func received(s link.Status, err error) (Status, error) { return statusOf(s), err }
