package perf

import (
	"cmp"

	"github.com/weft/weft"
)

// gpuPayloads are the copies on a GPU of a side's payloads. The host's serve only to check them.
type gpuPayloads struct {
	arena
	inbox, random weft.Buffer
}

func (s *side) uploadPayloads() (err error) {
	s.gpu = &gpuPayloads{}
	if s.gpu.arena, err = newArena(s.memory); err != nil {
		return err
	}
	if s.gpu.random, err = s.gpu.copyOf(s.random); err != nil {
		return err
	}
	s.gpu.inbox, err = s.gpu.copyOf(s.inbox)
	return err
}

func (s *side) nextOnGPU() weft.Buffer {
	start := int(s.nextOffset())
	message, _ := s.gpu.random.Slice(start, start+len(s.inbox)) // random is longer by the largest offset
	return message
}

// checkOnGPU is check for the first n bytes of got.
func (s *side) checkOnGPU(got weft.Buffer, n int) {
	if s.verify {
		_, err := got.ReadAt(s.inbox[:n], 0)
		s.mismatch = cmp.Or(s.mismatch, err)
		s.compare(s.inbox[:n], 0)
	}
}

func wait(request *weft.Request) error {
	_, err := request.Wait()
	return err
}
