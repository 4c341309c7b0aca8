package remote

import (
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// JsonMessage is a message in JSON. A node that knows its type gets the protobuf message instead.
type JsonMessage struct { //nolint:revive // protoactor-go's spelling
	TypeName string
	Json     string //nolint:revive // likewise
}

type jsonSerializer struct{}

func (jsonSerializer) GetTypeName(msg any) (string, error) {
	switch msg := msg.(type) {
	case *JsonMessage:
		return msg.TypeName, nil
	case proto.Message:
		return string(proto.MessageName(msg)), nil
	}
	return "", notProtobuf(msg)
}

func (jsonSerializer) Serialize(msg any) ([]byte, error) {
	switch msg := msg.(type) {
	case *JsonMessage:
		return []byte(msg.Json), nil
	case proto.Message:
		return protojson.Marshal(msg)
	}
	return nil, notProtobuf(msg)
}

func (jsonSerializer) Deserialize(typeName string, data []byte) (any, error) {
	messageType := protobufType(typeName)
	if messageType == nil {
		return &JsonMessage{TypeName: typeName, Json: string(data)}, nil
	}
	message := messageType.New().Interface()
	return message, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, message)
}
