package remote

import (
	"fmt"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/weft/weft/remote/internal/frame"
)

// protobufSerializer also carries the activator's two messages, which are plain structs.
type protobufSerializer struct{}

func (protobufSerializer) GetTypeName(msg any) (string, error) {
	switch msg := msg.(type) {
	case proto.Message:
		return string(proto.MessageName(msg)), nil
	case *ActorPidRequest:
		return frame.SpawnType, nil
	case *ActorPidResponse:
		return frame.SpawnedType, nil
	}
	return "", notProtobuf(msg)
}

func (protobufSerializer) Serialize(msg any) ([]byte, error) {
	switch msg := msg.(type) {
	case proto.Message:
		return proto.Marshal(msg)
	case *ActorPidRequest:
		return frame.Spawn(*msg).Append(nil), nil
	case *ActorPidResponse:
		return frame.Spawned{Status: msg.StatusCode, PID: framePID(msg.Pid)}.Append(nil), nil
	}
	return nil, notProtobuf(msg)
}

func (protobufSerializer) Deserialize(typeName string, data []byte) (any, error) {
	switch typeName {
	case frame.SpawnType:
		spawn, err := frame.ParseSpawn(data)
		return (*ActorPidRequest)(&spawn), err
	case frame.SpawnedType:
		spawned, err := frame.ParseSpawned(data)
		response := &ActorPidResponse{StatusCode: spawned.Status}
		if spawned.PID != (frame.PID{}) {
			response.Pid = actorPID(spawned.PID)
		}
		return response, err
	}
	messageType := protobufType(typeName)
	if messageType == nil {
		return nil, fmt.Errorf("remote: this program has no protobuf type %q", typeName)
	}
	return unmarshal(messageType, data)
}

// protobufType returns nil for a name that this program does not know.
func protobufType(name string) protoreflect.MessageType {
	messageType, _ := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(name))
	return messageType
}

func unmarshal(messageType protoreflect.MessageType, data []byte) (proto.Message, error) {
	message := messageType.New().Interface()
	return message, proto.UnmarshalOptions{Merge: true}.Unmarshal(data, message) // a new message needs no reset
}

func notProtobuf(msg any) error { return fmt.Errorf("remote: a %T is no protobuf message", msg) }

func framePID(pid *actor.PID) frame.PID {
	return frame.PID{Address: pid.GetAddress(), ID: pid.GetId(), Request: pid.GetRequestId()}
}

func actorPID(pid frame.PID) *actor.PID {
	return &actor.PID{Address: pid.Address, Id: pid.ID, RequestId: pid.Request}
}
