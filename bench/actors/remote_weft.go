//go:build !protoactor

package main

import "github.com/weft/weft/remote"

type (
	node                    = remote.Remote
	endpointConnectedEvent  = remote.EndpointConnectedEvent
	endpointTerminatedEvent = remote.EndpointTerminatedEvent
	actorPidResponse        = remote.ActorPidResponse
	responseStatusCode      = remote.ResponseStatusCode
)

var (
	configure                   = remote.Configure
	newRemote                   = remote.NewRemote
	getRemote                   = remote.GetRemote
	newKind                     = remote.NewKind
	withKinds                   = remote.WithKinds
	withEndpointWriterBatchSize = remote.WithEndpointWriterBatchSize
	withEndpointWriterQueueSize = remote.WithEndpointWriterQueueSize
)
