package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net"
	"runtime"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
)

// gRPC is tuned: fixed windows spare it the pings that measure them, workers the growing of
// stacks, and for bulk, large buffers some system calls.
const grpcWindow, grpcBulkBuffer = 16 << 20, 512 << 10

type grpcSystem struct{ unix, bulk bool }

var echoService = grpc.ServiceDesc{
	ServiceName: "Echo",
	Methods:     []grpc.MethodDesc{{MethodName: "Message", Handler: echoHandler[message]}, {MethodName: "Record", Handler: echoHandler[record]}},
}

func echoHandler[T any](_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) { //nolint:revive // gRPC fixes the order
	value := new(T)
	return value, decode(value)
}

func (g grpcSystem) serve() (string, error) {
	network, address, scheme := "tcp", "127.0.0.1:0", ""
	if g.unix {
		network, address, scheme = "unix", "@weft-bench-"+rand.Text(), "unix-abstract:"
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return "", err
	}
	opts := []grpc.ServerOption{
		grpc.StaticStreamWindowSize(grpcWindow), grpc.StaticConnWindowSize(grpcWindow), grpc.NumStreamWorkers(uint32(callers * runtime.NumCPU())),
	}
	if g.bulk {
		opts = append(opts, grpc.ReadBufferSize(grpcBulkBuffer), grpc.WriteBufferSize(grpcBulkBuffer))
	}
	server := grpc.NewServer(opts...)
	server.RegisterService(&echoService, nil)
	go server.Serve(listener) //nolint:errcheck // the calls would fail
	if g.unix {
		return scheme + address[1:], nil
	}
	return listener.Addr().String(), nil
}

func (g grpcSystem) dial(address string) (client, error) {
	opts := []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(grpcWindow), grpc.WithStaticConnWindowSize(grpcWindow),
	}
	if g.bulk {
		opts = append(opts, grpc.WithReadBufferSize(grpcBulkBuffer), grpc.WithWriteBufferSize(grpcBulkBuffer))
	}
	conn, err := grpc.NewClient(address, opts...)
	return grpcClient{conn}, err
}

type grpcClient struct{ *grpc.ClientConn }

func (c grpcClient) echo(ctx context.Context, m *message) (*message, error) {
	reply := new(message)
	return reply, c.Invoke(ctx, "/Echo/Message", m, reply)
}

func (c grpcClient) echoRecord(ctx context.Context, r record) (reply record, err error) {
	err = c.Invoke(ctx, "/Echo/Record", &r, &reply, grpc.CallContentSubtype(jsonCodec{}.Name()))
	return reply, err
}

type jsonCodec struct{}

func init() { encoding.RegisterCodec(jsonCodec{}) }

func (jsonCodec) Name() string                       { return "json" }
func (jsonCodec) Marshal(v any) ([]byte, error)      { return json.Marshal(v) }
func (jsonCodec) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }
