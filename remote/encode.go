package remote

import (
	"errors"
	"fmt"
	"sync"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/proto"

	"github.com/weft/weft/remote/internal/frame"
)

// scratch holds a small payload until a batch has copied it. A larger one has memory of its own.
type scratch [batchBytes]byte

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// encode completes record. It runs the program's serializers, so no lock may be held.
func (l letter) encode(record *frame.Record, serializerID int32, scratch *scratch, limit int) (err error) {
	defer panicAsError(&err)
	if l.target == nil {
		return errors.New("the PID is nil")
	}
	record.Target = frame.Target{ID: l.target.Id, Request: l.target.RequestId}
	record.HasSender, record.Sender = l.sender != nil, framePID(l.sender)
	message := l.message
	if root, ok := message.(RootSerializable); ok {
		if message, err = root.Serialize(); err != nil {
			return err
		}
	}
	record.Type.Serializer = serializerFor(message, serializerID)
	if m, ok := message.(proto.Message); ok && record.Type.Serializer == protobufID {
		return marshal(record, m, scratch, limit)
	}
	payload, typeName, err := Serialize(message, record.Type.Serializer)
	if err != nil {
		return err
	}
	record.Type.Name = typeName
	if err := check(record, len(payload), limit); err != nil {
		return err
	}
	record.Payload = scratch[:0]
	record.Payload = append(record.Payload, payload...) // the serializer's bytes may be the message's own
	return nil
}

func marshal(record *frame.Record, m proto.Message, scratch *scratch, limit int) (err error) {
	record.Type.Name = string(proto.MessageName(m))
	if err := check(record, proto.Size(m), limit); err != nil {
		return err
	}
	record.Payload, err = proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(scratch[:0], m)
	return err
}

func check(record *frame.Record, payloadSize, limit int) error {
	if size := record.Size() + payloadSize; size > limit {
		return tooLarge(size, int64(limit))
	}
	return record.Check()
}

func tooLarge(size int, limit int64) error {
	return fmt.Errorf("the message has %d bytes, and the limit is %d", size, limit)
}

// serializerFor keeps the actor system's own messages from a program's serializer.
func serializerFor(message any, asked int32) int32 {
	switch message.(type) {
	case *actor.Watch, *actor.Unwatch, *actor.Terminated, *actor.Stop, *actor.PoisonPill,
		*actor.DeadLetterResponse, *actor.Touch, *actor.Touched, *ActorPidRequest, *ActorPidResponse:
		return protobufID
	case *JsonMessage:
		return jsonID
	}
	if asked < 0 {
		return DefaultSerializerID
	}
	return asked
}
