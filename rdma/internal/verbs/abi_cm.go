//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import "structs"

type cEventChannel struct {
	_  structs.HostLayout `c:"struct rdma_event_channel"`
	fd int32              `c:"fd"`
}

type cConnParam struct {
	_                  structs.HostLayout `c:"struct rdma_conn_param"`
	private            *[16]byte          `c:"private_data"`
	privateLength      uint8              `c:"private_data_len"`
	responderResources uint8              `c:"responder_resources"`
	initiatorDepth     uint8              `c:"initiator_depth"`
	_                  uint8
	retries            uint8  `c:"retry_count"`
	rnrRetries         uint8  `c:"rnr_retry_count"`
	srq                uint8  `c:"srq"`
	qp                 uint32 `c:"qp_num"`
}

type cCMEvent struct {
	_      structs.HostLayout `c:"struct rdma_cm_event,prefix"`
	id     uintptr            `c:"id"`
	_      uintptr
	kind   uint32     `c:"event"`
	status int32      `c:"status"`
	param  cConnParam `c:"param.conn"`
}

const (
	cmAddressResolved = 0  // RDMA_CM_EVENT_ADDR_RESOLVED
	cmRouteResolved   = 2  // RDMA_CM_EVENT_ROUTE_RESOLVED
	cmConnectRequest  = 4  // RDMA_CM_EVENT_CONNECT_REQUEST
	cmConnectResponse = 5  // RDMA_CM_EVENT_CONNECT_RESPONSE
	cmRejected        = 8  // RDMA_CM_EVENT_REJECTED
	cmEstablished     = 9  // RDMA_CM_EVENT_ESTABLISHED
	cmDeviceRemoval   = 11 // RDMA_CM_EVENT_DEVICE_REMOVAL

	cmPortSpaceTCP = 0x106 // RDMA_PS_TCP
	cmOptionLevel  = 0     // RDMA_OPTION_ID
	cmOptionTOS    = 0     // RDMA_OPTION_ID_TOS
)
