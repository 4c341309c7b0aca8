//go:build grpc

package main

const byGRPC = true
