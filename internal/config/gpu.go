package config

import "math"

// GPU holds the settings for GPU memory.
type GPU struct {
	Staging   int // in bytes
	Mappings  int
	DirectMax int // in bytes
}

var gpu = []definition{
	{GPUStaging, "64M", "Pinned host memory that each open GPU may use for copies to and from the host.",
		func(s *Settings, text string) (err error) {
			s.GPU.Staging, err = parseMemory(text)
			return err
		}},
	{GPUMappings, "1024", "How many allocations of other processes each open GPU keeps mapped. With 0 it neither maps nor offers any.",
		func(s *Settings, text string) (err error) {
			s.GPU.Mappings, err = parseCount(text, 0, 1<<14)
			return err
		}},
	{GPUDirectMax, "auto", "The largest transfer that an RDMA adapter makes straight from or to GPU memory. Auto is any, and 0 none.",
		func(s *Settings, text string) (err error) {
			s.GPU.DirectMax, err = parseSizeOrAuto(text, math.MaxInt, 0, 1<<30)
			return err
		}},
}
