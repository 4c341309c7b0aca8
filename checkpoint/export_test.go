package checkpoint

import "github.com/weft/weft/checkpoint/internal/memory"

// AtEachStep has a save call reached between any two of its steps.
func AtEachStep(reached func(step string)) Option { return func(f *Folder) { f.reached = reached } }

// Backed returns p with buf for its memory, since no weft.Buffer in host memory can fail.
func Backed(p Piece, buf memory.Buffer) Piece {
	p.data = memory.Of(buf)
	return p
}
