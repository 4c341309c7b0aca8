package rpc

import (
	"encoding/json"
	"reflect"
	"sync"

	"google.golang.org/protobuf/proto"
)

// Codec encodes the values that are neither []byte nor protobuf messages, in place of JSON.
type Codec interface {
	Marshal(value any) ([]byte, error)
	// Unmarshal fills in what pointer points to. It may keep data.
	Unmarshal(data []byte, pointer any) error
}

// scratch is memory that one message is encoded or decoded in.
type scratch struct{ bytes []byte }

// Large memory has a pool of its own, where small calls do not keep it from being collected.
const largeScratch = 64 << 10

var (
	scratches      = sync.Pool{New: func() any { return new(scratch) }}
	largeScratches sync.Pool
)

func newScratch() *scratch {
	s, _ := scratches.Get().(*scratch)
	s.bytes = s.bytes[:0]
	return s
}

func (s *scratch) free() {
	if cap(s.bytes) > largeScratch {
		largeScratches.Put(s)
	} else {
		scratches.Put(s)
	}
}

// sized returns n bytes of unknown content.
func (s *scratch) sized(n int) []byte {
	if cap(s.bytes) < n && n > largeScratch {
		if spare, ok := largeScratches.Get().(*scratch); ok && cap(spare.bytes) <= 4*n {
			s.bytes = spare.bytes
		}
	}
	if cap(s.bytes) < n {
		s.bytes = make([]byte, n, n+n/8+64) // the reply to a large request often is a little larger
	}
	return s.bytes[:n]
}

// encode returns value's bytes, which are valid as long as both value and s are.
func encode[T any](codec Codec, value T, s *scratch) (data []byte, err error) {
	if raw, ok := any(value).([]byte); ok {
		return raw, nil
	}
	if message, ok := any(value).(proto.Message); ok {
		room := s.sized(proto.Size(message))
		s.bytes, err = proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(room[:0], message)
		return s.bytes, err
	}
	if codec != nil {
		return codec.Marshal(value)
	}
	return json.Marshal(value)
}

// keeps reports whether a decoded T may refer to the bytes that it came from.
func keeps[T any](codec Codec) bool {
	var zero T
	switch any(zero).(type) {
	case []byte:
		return true
	case proto.Message:
		return false
	}
	return codec != nil
}

func decode[T any](codec Codec, data []byte) (T, error) {
	var zero T
	switch any(zero).(type) {
	case []byte:
		raw, _ := any(data).(T)
		return raw, nil
	case proto.Message:
		if pointer := reflect.TypeFor[T](); pointer.Kind() == reflect.Pointer {
			fresh := reflect.New(pointer.Elem()).Interface()
			message, _ := fresh.(proto.Message)
			value, _ := fresh.(T)
			return value, proto.Unmarshal(data, message)
		}
	}
	var value T
	if codec != nil {
		err := codec.Unmarshal(data, &value)
		return value, err
	}
	err := json.Unmarshal(data, &value)
	return value, err
}
