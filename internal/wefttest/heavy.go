package wefttest

import (
	"testing"
)

// Light reports whether this run leaves out what is heavy, as -short and -race do.
func Light() bool { return Race || testing.Short() }

// Heavy skips a test in a [Light] run.
func Heavy(t *testing.T, what string) {
	t.Helper()
	if Light() {
		t.Skip("-short and -race leave out " + what)
	}
}
