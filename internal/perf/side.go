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
	random, err := s.newBuffer(row.Size+distinctPayloads, s.memory)
	if err != nil {
		return err
	}
	inbox, err := s.newInbox(row.Size)
	if err == nil {
		s.payloads = newPayloads(inbox, random, row.Verify)
	}
	return err
}

func (s *side) release() {
	for _, region := range s.regions {
		_ = region.Close()
	}
}
