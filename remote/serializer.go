package remote

import (
	"fmt"
	"sync"
)

// Serializer turns messages into bytes and back. It is called from many goroutines at once.
type Serializer interface {
	Serialize(msg any) ([]byte, error)
	Deserialize(typeName string, bytes []byte) (any, error)
	GetTypeName(msg any) (string, error)
}

// RootSerializable is a message that travels in another form.
type RootSerializable interface {
	Serialize() (RootSerialized, error)
}

// RootSerialized is the form in which a [RootSerializable] travels.
type RootSerialized interface {
	Deserialize() (RootSerializable, error)
}

const (
	protobufID int32 = iota
	jsonID
)

// DefaultSerializerID chooses the serializer of a program's messages: 0 is protobuf, and 1 is
// protobuf's JSON. Set it before any node starts.
var DefaultSerializerID int32

var serializers = struct {
	sync.RWMutex
	byID []Serializer
}{byID: []Serializer{protobufID: protobufSerializer{}, jsonID: jsonSerializer{}}}

// RegisterSerializer gives serializer the next id, from 2 on. All nodes must register in one order.
func RegisterSerializer(serializer Serializer) {
	serializers.Lock()
	defer serializers.Unlock()
	serializers.byID = append(serializers.byID, serializer)
}

func serializerOf(id int32) (Serializer, error) {
	serializers.RLock()
	defer serializers.RUnlock()
	if id < 0 || int(id) >= len(serializers.byID) {
		return nil, fmt.Errorf("remote: no serializer has the id %d", id)
	}
	return serializers.byID[id], nil
}

// Serialize returns a message's bytes, and the name of its type.
func Serialize(message any, serializerID int32) ([]byte, string, error) {
	serializer, err := serializerOf(serializerID)
	if err != nil {
		return nil, "", err
	}
	typeName, err := serializer.GetTypeName(message)
	if err != nil {
		return nil, "", err
	}
	data, err := serializer.Serialize(message)
	if err != nil {
		return nil, "", err
	}
	return data, typeName, nil
}

// Deserialize undoes [Serialize].
func Deserialize(message []byte, typeName string, serializerID int32) (any, error) {
	serializer, err := serializerOf(serializerID)
	if err != nil {
		return nil, err
	}
	return serializer.Deserialize(typeName, message)
}
