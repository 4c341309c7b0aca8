package perf

import "github.com/weft/weft"

// side is what either half of a test works with.
type side struct {
	worker  *weft.Worker
	peer    *weft.Endpoint
	memory  Memory
	regions []*weft.Region
	payloads
}

// batchLoop runs so many iterations of one half of a test.
type batchLoop func(count int) error

// prepare makes the buffers for a row. They are good until release.
func (s *side) prepare(row rowRequest) error {
	s.memory = row.Memory
	length := row.Size + distinctPayloads
	if s.memory != Alloc {
		s.payloads = newPayloads(make([]byte, length), row.Verify)
		return nil
	}
	region, err := s.newRegion(length)
	if err == nil {
		s.payloads = newPayloads(region.Bytes(), row.Verify)
	}
	return err
}

func (s *side) release() {
	for _, region := range s.regions {
		_ = region.Close()
	}
}
