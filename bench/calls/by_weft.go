//go:build !grpc

package main

const byGRPC = false
