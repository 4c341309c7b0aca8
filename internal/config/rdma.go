package config

// RDMA holds the settings of package rdma.
type RDMA struct {
	GIDIndex, PKey             int // Automatic, unless given
	ServiceLevel, TrafficClass int
	MaxRegistrations           int
	MaxRegistered              int // in bytes
}

// Automatic leaves a choice to weft.
const Automatic = -1
