//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import "structs"

type cCompChannel struct {
	_  structs.HostLayout `c:"struct ibv_comp_channel"`
	_  uintptr
	fd int32 `c:"fd"`
}

type cSRQInitAttr struct {
	_      structs.HostLayout `c:"struct ibv_srq_init_attr"`
	_      uintptr
	maxWR  uint32 `c:"attr.max_wr"`
	maxSGE uint32 `c:"attr.max_sge"`
	_      uint32
}

type cQPInitAttr struct {
	_          structs.HostLayout `c:"struct ibv_qp_init_attr_ex"`
	_          uintptr
	sendCQ     uintptr `c:"send_cq"`
	recvCQ     uintptr `c:"recv_cq"`
	srq        uintptr `c:"srq"`
	maxSendWR  uint32  `c:"cap.max_send_wr"`
	_          uint32
	maxSendSGE uint32 `c:"cap.max_send_sge"`
	maxRecvSGE uint32 `c:"cap.max_recv_sge"`
	maxInline  uint32 `c:"cap.max_inline_data"`
	kind       uint32 `c:"qp_type"`
	_          int32

	// Up to here it is also a struct ibv_qp_init_attr.
	given      uint32  `c:"comp_mask"`
	pd         uintptr `c:"pd"`
	_          [7]uint64
	operations uint64 `c:"send_ops_flags"`
}

const (
	qpReliable = 2 // IBV_QPT_RC

	givenPD         = 1 << 0 // IBV_QP_INIT_ATTR_PD
	givenOperations = 1 << 6 // IBV_QP_INIT_ATTR_SEND_OPS_FLAGS

	withWrite          = 1 << 0 // IBV_QP_EX_WITH_RDMA_WRITE
	withSend           = 1 << 2 // IBV_QP_EX_WITH_SEND
	withRead           = 1 << 4 // IBV_QP_EX_WITH_RDMA_READ
	withCompareAndSwap = 1 << 5 // IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP
	withFetchAdd       = 1 << 6 // IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD
)

type cQP struct {
	_      structs.HostLayout `c:"struct ibv_qp,prefix"`
	_      [6]uintptr
	_      uint32
	number uint32 `c:"qp_num"`
}

type cQPAttr struct {
	_               structs.HostLayout `c:"struct ibv_qp_attr"`
	_               [0]uint64
	state           uint32 `c:"qp_state"`
	_               uint32
	pathMTU         uint32 `c:"path_mtu"`
	_               [2]uint32
	rqPSN           uint32 `c:"rq_psn"`
	sqPSN           uint32 `c:"sq_psn"`
	destQP          uint32 `c:"dest_qp_num"`
	access          Access `c:"qp_access_flags"`
	_               [5]uint32
	route           cAHAttr `c:"ah_attr"`
	_               cAHAttr
	pkeyIndex       uint16 `c:"pkey_index"`
	_               [4]byte
	maxRdAtomic     uint8 `c:"max_rd_atomic"`
	maxDestRdAtomic uint8 `c:"max_dest_rd_atomic"`
	minRNRTimer     uint8 `c:"min_rnr_timer"`
	port            uint8 `c:"port_num"`
	timeout         uint8 `c:"timeout"`
	retries         uint8 `c:"retry_cnt"`
	rnrRetries      uint8 `c:"rnr_retry"`
	_               [11]byte
}

type cAHAttr struct {
	_            structs.HostLayout `c:"struct ibv_ah_attr"`
	_            [0]uint64
	gid          [16]byte `c:"grh.dgid"`
	_            uint32
	gidIndex     uint8 `c:"grh.sgid_index"`
	hopLimit     uint8 `c:"grh.hop_limit"`
	trafficClass uint8 `c:"grh.traffic_class"`
	_            uint8
	lid          uint16 `c:"dlid"`
	serviceLevel uint8  `c:"sl"`
	_            [2]uint8
	global       uint8 `c:"is_global"`
	port         uint8 `c:"port_num"`
}

const (
	stateInit  = 1 // IBV_QPS_INIT
	stateRTR   = 2 // IBV_QPS_RTR
	stateRTS   = 3 // IBV_QPS_RTS
	stateError = 6 // IBV_QPS_ERR
)

// The members of a cQPAttr that each change of state reads.
const (
	maskState = 0x000001 // IBV_QP_STATE
	maskInit  = 0x000039 // IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX | IBV_QP_PORT
	maskRTR   = 0x129181 // IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_RQ_PSN | IBV_QP_MIN_RNR_TIMER | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_DEST_QPN
	maskRTS   = 0x012e01 // IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_SQ_PSN
)
