package frame

import (
	"encoding/binary"
	"math"
)

// The type names of the activator's messages. They are no valid protobuf names, so none can clash.
const (
	SpawnType   = "weft/spawn"
	SpawnedType = "weft/spawned"
)

// Spawn is the payload that asks for an actor.
type Spawn struct{ Name, Kind string }

// Append encodes s.
func (s Spawn) Append(b []byte) []byte { return appendText(appendText(b, s.Name), s.Kind) }

// ParseSpawn decodes a Spawn.
func ParseSpawn(b []byte) (Spawn, error) {
	c := cursor{rest: b}
	s := Spawn{Name: c.name(), Kind: c.name()}
	return s, c.err
}

// Spawned is the payload that answers a Spawn. Its PID is zero if there is no actor.
type Spawned struct {
	Status int32
	PID    PID
}

// Append encodes s.
func (s Spawned) Append(b []byte) []byte {
	return s.PID.append(binary.AppendUvarint(b, uint64(uint32(s.Status))))
}

// ParseSpawned decodes a Spawned.
func ParseSpawned(b []byte) (Spawned, error) {
	c := cursor{rest: b}
	s := Spawned{Status: int32(c.number(math.MaxUint32)), PID: c.pid(PID{})}
	return s, c.err
}
