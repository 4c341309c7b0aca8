package main

import (
	"context"

	"github.com/weft/weft"
	"github.com/weft/weft/rpc"
)

type weftSystem struct{}

func (weftSystem) serve() (string, error) {
	worker, err := weft.NewWorker()
	if err != nil {
		return "", err
	}
	listener, err := worker.Listen("127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := rpc.NewServer()
	rpc.Handle(server, "/Echo/Message", func(_ context.Context, m *message) (*message, error) { return m, nil })
	rpc.Handle(server, "/Echo/Record", func(_ context.Context, r record) (record, error) { return r, nil })
	go server.Serve(listener) //nolint:errcheck // the calls would fail
	return listener.Addr().String(), nil
}

func (weftSystem) dial(address string) (client, error) {
	worker, err := weft.NewWorker()
	if err != nil {
		return nil, err
	}
	return weftClient{rpc.Dial(worker, address)}, nil
}

type weftClient struct{ *rpc.Client }

func (c weftClient) echo(ctx context.Context, m *message) (*message, error) {
	return rpc.Call[*message](ctx, c.Client, "/Echo/Message", m)
}

func (c weftClient) echoRecord(ctx context.Context, r record) (record, error) {
	return rpc.Call[record](ctx, c.Client, "/Echo/Record", r)
}
