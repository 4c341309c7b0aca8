//go:build !unix

package main

import "os"

const canStop = false

func signalStop(*os.Process, bool) {}
