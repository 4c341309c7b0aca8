package main

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/rpc"
)

type entry struct{ Key, Value string }

type store struct {
	mu     sync.RWMutex
	values map[string]string
}

func newServer() *rpc.Server {
	s, server := &store{values: map[string]string{}}, rpc.NewServer()
	rpc.Handle(server, "put", s.put)
	rpc.Handle(server, "get", s.get)
	rpc.HandleStream(server, "scan", s.scan)
	return server
}

func (s *store) put(_ context.Context, e entry) (struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[e.Key] = e.Value
	return struct{}{}, nil
}

func (s *store) get(_ context.Context, key string) (string, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	value, ok := s.values[key]
	if !ok {
		return "", rpc.Errorf(rpc.NotFound, "no key %q", key)
	}
	return value, nil
}

// scan receives a prefix, and sends the entries whose keys have it, in order.
func (s *store) scan(_ context.Context, stream *rpc.ServerStream[string, entry]) error {
	prefix, err := stream.Recv()
	if err != nil {
		return err
	}
	s.mu.RLock()
	values := maps.Clone(s.values) // since a slow client makes Send wait
	s.mu.RUnlock()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		if err := stream.Send(entry{key, values[key]}); err != nil {
			return err
		}
	}
	return nil
}
