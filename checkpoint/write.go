package checkpoint

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/weft/weft/checkpoint/internal/format"
	"github.com/weft/weft/group"
)

// page is what a rank's stretch of its host's file begins at a multiple of, so that no two ranks dirty one.
const page = 4096

// write puts all ranks' data and the manifest on the disk.
func (s *save) write(ctx context.Context) error {
	s.folder.reached("placing")
	offset, err := s.place(ctx)
	if err != nil {
		return err
	}
	written, err := s.writeData(ctx, offset)
	s.folder.reached("reporting")
	_, err = consult(ctx, s.g, written, err, func(ranks [][]byte) ([]byte, error) {
		s.folder.reached("sealing")
		return nil, s.seal(ranks)
	})
	return err
}

// place returns where this rank's data begins: after that of its host's lower ranks.
func (s *save) place(ctx context.Context) (offset int64, err error) {
	sizes := make([]int64, s.g.Size())
	if err := group.AllGather(ctx, s.g, sizes, []int64{sizeOf(s.portions)}); err != nil {
		return 0, err
	}
	for rank, size := range sizes[:s.g.Rank()] {
		if s.g.Host(rank) == s.g.Host(s.g.Rank()) {
			offset += (size + page - 1) / page * page
		}
	}
	return offset, nil
}

// writeData returns this rank's shares, encoded for seal.
func (s *save) writeData(ctx context.Context, offset int64) ([]byte, error) {
	w, err := s.folder.disk.Writer(s.attempt, s.g.Host(s.g.Rank()), offset)
	if err != nil {
		return nil, err
	}
	shares := make([]format.Share, len(s.portions))
	for i, p := range s.portions {
		part, err := w.Append(ctx, p.data)
		if err != nil {
			_ = w.Close()
			return nil, inPiece(p.label, err)
		}
		part.Rank, part.Start = s.g.Rank(), p.start
		shares[i] = format.Share{Label: p.label, Part: part, Whole: p.whole}
		s.folder.reached("writing")
	}
	encoded, err := json.Marshal(shares)
	return encoded, errors.Join(err, w.Close())
}

func (s *save) seal(ranks [][]byte) error {
	shares := make([][]format.Share, len(ranks))
	for rank, encoded := range ranks {
		if err := json.Unmarshal(encoded, &shares[rank]); err != nil {
			return err
		}
	}
	pieces, err := format.Assemble(shares)
	if err != nil {
		return err
	}
	manifest := format.Manifest{Attempt: s.attempt.ID, Ranks: len(ranks), BigEndian: bigEndian, Pieces: pieces}
	text, err := manifest.Encode()
	if err != nil {
		return err
	}
	return s.folder.disk.Seal(s.attempt, text)
}
