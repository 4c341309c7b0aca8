//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import "structs"

type cPortAttr struct {
	_           structs.HostLayout `c:"struct ibv_port_attr"`
	state       uint32             `c:"state"`
	_           uint32
	activeMTU   uint32 `c:"active_mtu"`
	_           [2]uint32
	maxMessage  uint32 `c:"max_msg_sz"`
	_           [2]uint32
	pkeys       uint16 `c:"pkey_tbl_len"`
	lid         uint16 `c:"lid"`
	_           [7]byte
	activeWidth uint8 `c:"active_width"`
	activeSpeed uint8 `c:"active_speed"`
	_           uint8
	linkLayer   uint8 `c:"link_layer"`
	flags       uint8 `c:"flags"`
	_           uint16
	// Older headers end before this member, and their libraries leave it zero.
	activeSpeedEx uint32 `c:"active_speed_ex,recent"`
}

const (
	portInit   = 2 // IBV_PORT_INIT
	portArmed  = 3 // IBV_PORT_ARMED
	portActive = 4 // IBV_PORT_ACTIVE

	linkLayerEthernet = 2 // IBV_LINK_LAYER_ETHERNET
	portNeedsGRH      = 1 // IBV_QPF_GRH_REQUIRED

	mtu256  = 1 // IBV_MTU_256
	mtu4096 = 5 // IBV_MTU_4096
)

type cGIDEntry struct {
	_         structs.HostLayout `c:"struct ibv_gid_entry"`
	_         [0]uint64
	gid       [16]byte `c:"gid"`
	index     uint32   `c:"gid_index"`
	port      uint32   `c:"port_num"`
	kind      uint32   `c:"gid_type"`
	netDevice uint32   `c:"ndev_ifindex"`
}

const gidRoCEv2 = 2 // IBV_GID_TYPE_ROCE_V2
