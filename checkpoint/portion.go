package checkpoint

import (
	"github.com/weft/weft/checkpoint/internal/format"
)

// portion is what one rank writes of a piece.
type portion struct {
	label format.Label
	data  []byte
	start int64 // in the piece
	whole format.Fingerprint
}

// portions returns what rank must write of pieces, in the order of their names.
func portions(pieces []Piece, rank, ranks int) ([]portion, error) {
	pieces, err := sorted(pieces)
	all := make([]portion, len(pieces))
	for i, p := range pieces {
		all[i] = portion{label: p.label, data: p.data, start: p.start()}
		if p.label.Kind == format.Common {
			all[i].share((rank+i)%ranks, ranks)
		}
	}
	return all, err
}

// share narrows a common piece to the blocks of one turn, so that all hosts help to write it.
func (p *portion) share(turn, turns int) {
	size := int64(len(p.data))
	p.whole = format.Fingerprint{Size: size, Sum: format.Sum(p.data)}
	blocks := (size + format.Block - 1) / format.Block
	edge := func(turn int) int64 { return min(size, blocks*int64(turn)/int64(turns)*format.Block) }
	p.start, p.data = edge(turn), p.data[edge(turn):edge(turn+1)]
}

func sizeOf(portions []portion) (size int64) {
	for _, p := range portions {
		size += int64(len(p.data))
	}
	return size
}
