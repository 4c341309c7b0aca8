//go:build !linux

package launch

func socketMaker(int) (pid int, known bool) { return 0, false }
