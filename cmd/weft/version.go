package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version words what the go command recorded: the version that go install was asked for, or in a
// clone the commit's tag or pseudo-version. A build that recorded neither, as by go run, is "(devel)".
func version(build *debug.BuildInfo, ok bool) string {
	number := "(devel)"
	if ok && build.Main.Version != "" {
		number = build.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", number, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
