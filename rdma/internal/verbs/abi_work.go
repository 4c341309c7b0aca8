//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import "structs"

type cSGE struct {
	_       structs.HostLayout `c:"struct ibv_sge"`
	address uintptr            `c:"addr"`
	length  uint32             `c:"length"`
	lkey    uint32             `c:"lkey"`
}

type cRecvWR struct {
	_    structs.HostLayout `c:"struct ibv_recv_wr"`
	id   uint64             `c:"wr_id"`
	next uintptr            `c:"next"`
	sge  uintptr            `c:"sg_list"`
	sges int32              `c:"num_sge"`
}

type cSendWR struct {
	_      structs.HostLayout `c:"struct ibv_send_wr"`
	id     uint64             `c:"wr_id"`
	next   uintptr            `c:"next"`
	sge    uintptr            `c:"sg_list"`
	sges   int32              `c:"num_sge"`
	op     Op                 `c:"opcode"`
	flags  Flags              `c:"send_flags"`
	_      uint32
	remote uint64 `c:"wr.atomic.remote_addr" also:"wr.rdma.remote_addr"`
	// The low half is the remote key of a read or write.
	keyOrOperand uint64 `c:"wr.atomic.compare_add" also:"wr.rdma.rkey"`
	swap         uint64 `c:"wr.atomic.swap"`
	atomicKey    uint32 `c:"wr.atomic.rkey"`
	_            [7]uint64
}

// Op is what a [Request] does.
type Op uint32

// The atomic operations work on 8 aligned bytes, and fetch what was there.
const (
	Write          Op = 0 // IBV_WR_RDMA_WRITE
	Send           Op = 2 // IBV_WR_SEND
	Read           Op = 4 // IBV_WR_RDMA_READ
	CompareAndSwap Op = 5 // IBV_WR_ATOMIC_CMP_AND_SWP
	FetchAdd       Op = 6 // IBV_WR_ATOMIC_FETCH_AND_ADD
)

// Flags modify a [Request].
type Flags uint32

// Fence waits for earlier reads and atomics. Signalled asks for a completion
// even on success. Inline copies the bytes during the post, and needs no key.
const (
	Fence     Flags = 1 // IBV_SEND_FENCE
	Signalled Flags = 2 // IBV_SEND_SIGNALED
	Inline    Flags = 8 // IBV_SEND_INLINE
)

// Completion is the outcome of a [Request] or a [Receive].
type Completion struct {
	_      structs.HostLayout `c:"struct ibv_wc"`
	ID     uint64             `c:"wr_id"`
	Status Status             `c:"status"`
	_      [2]uint32
	Length uint32 `c:"byte_len"` // of a successful receive
	_      uint32
	QP     uint32 `c:"qp_num"`
	_      [4]uint32
}

// Status says how a piece of work ended. Any but Success breaks its queue pair.
type Status uint32

// The statuses that reliable connections give.
const (
	Success              Status = 0  // IBV_WC_SUCCESS
	LocalLength          Status = 1  // IBV_WC_LOC_LEN_ERR
	LocalOperation       Status = 2  // IBV_WC_LOC_QP_OP_ERR
	LocalProtection      Status = 4  // IBV_WC_LOC_PROT_ERR
	Flushed              Status = 5  // IBV_WC_WR_FLUSH_ERR
	BadResponse          Status = 7  // IBV_WC_BAD_RESP_ERR
	LocalAccess          Status = 8  // IBV_WC_LOC_ACCESS_ERR
	RemoteInvalidRequest Status = 9  // IBV_WC_REM_INV_REQ_ERR
	RemoteAccess         Status = 10 // IBV_WC_REM_ACCESS_ERR
	RemoteOperation      Status = 11 // IBV_WC_REM_OP_ERR
	RetryExceeded        Status = 12 // IBV_WC_RETRY_EXC_ERR
	ReceiverNotReady     Status = 13 // IBV_WC_RNR_RETRY_EXC_ERR
	RemoteAbort          Status = 16 // IBV_WC_REM_ABORT_ERR
	Fatal                Status = 19 // IBV_WC_FATAL_ERR
	ResponseTimeout      Status = 20 // IBV_WC_RESP_TIMEOUT_ERR
	GeneralError         Status = 21 // IBV_WC_GENERAL_ERR
)
