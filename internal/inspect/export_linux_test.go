package inspect

const MaxClients, ClientTime = maxClients, clientTime

// Sockets names a process's sockets, without the checks that Read makes first.
func Sockets(pid int) ([]string, error) {
	p, err := findProcess(pid)
	if err != nil {
		return nil, err
	}
	return p.sockets()
}
