package config

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestRDMAHeaderFields(t *testing.T) {
	index := func(s Settings) int { return s.RDMA.GIDIndex }
	accepts(t, RDMAGIDIndex, index, Automatic, "", "Auto\r\n")
	accepts(t, RDMAGIDIndex, index, 0, "0")
	accepts(t, RDMAGIDIndex, index, 10, "10", " 010", "0xA")
	refuses(t, RDMAGIDIndex, "from 0 to 255, or in hexadecimal to 0xff, or auto", "-1", "256", "1,3", "v2")

	key := func(s Settings) int { return s.RDMA.PKey }
	accepts(t, RDMAPKey, key, Automatic, "")
	accepts(t, RDMAPKey, key, 0x8001, "0x8001", "0X8001\r\n", "32769")
	refuses(t, RDMAPKey, "to 0xffff", "0", "ffff", "0x", "0x10000")

	level := func(s Settings) int { return s.RDMA.ServiceLevel }
	accepts(t, RDMAServiceLevel, level, 0, "")
	accepts(t, RDMAServiceLevel, level, 15, "15")
	refuses(t, RDMAServiceLevel, "from 0 to 15", "16", "auto")

	class := func(s Settings) int { return s.RDMA.TrafficClass }
	accepts(t, RDMATrafficClass, class, 0, "")
	accepts(t, RDMATrafficClass, class, 106, "106", "0x6a")
	refuses(t, RDMATrafficClass, "from 0 to 255", "256", "1.5")
}

func TestRDMARegistrationLimits(t *testing.T) {
	count := func(s Settings) int { return s.RDMA.MaxRegistrations }
	accepts(t, RDMAMaxRegistrations, count, 4096, "")
	accepts(t, RDMAMaxRegistrations, count, 1, "1")
	refuses(t, RDMAMaxRegistrations, "from 1 to", "0", "many")

	bytes := func(s Settings) int { return s.RDMA.MaxRegistered }
	accepts(t, RDMAMaxRegistered, bytes, min(16<<30, math.MaxInt), "", "AUTO")
	accepts(t, RDMAMaxRegistered, bytes, 64<<20, "64M", "64 Mi")
	refuses(t, RDMAMaxRegistered, "at least 1M", "0", "16")
}

func TestAnRDMAPortIsSelectedByAnyOfItsNames(t *testing.T) {
	system := rdmaDevices
	t.Cleanup(func() { rdmaDevices = system })
	rdmaDevices = fstest.MapFS{"hca0/ports/1/state": {}, "hca0/ports/2/state": {}, "hca1/ports/1/state": {}}

	has := func(s Settings) bool { return s.NetDevices.HasAny("hca0:2", "hca0", "ib7") }
	accepts(t, NetDevices, has, true, "", "hca0:2", "HCA0\r\n", "hca1, ib7", "^hca0:1", "^hca1")
	accepts(t, NetDevices, has, false, "hca0:1", "hca1", "^hca0:2", "^Hca0", "^ ib7")
	refuses(t, NetDevices, "hca0, hca0:1, hca0:2, hca1, hca1:1", "hca2", "hca1:2")
}
