package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// hosts are two network namespaces, joined to each other by rails and to nothing else.
type hosts struct{ client, server string }

func device(rail int) string        { return fmt.Sprintf("rail%d", rail) }
func clientAddress(rail int) string { return fmt.Sprintf("10.77.%d.1", rail) }
func serverAddress(rail int) string { return fmt.Sprintf("10.77.%d.2", rail) }

// newHosts makes a rail for each limit, which is in Mbit/s and holds both ways.
func newHosts(ctx context.Context, limits []int) (hosts, error) {
	prefix := fmt.Sprintf("weft-bench-%d-", os.Getpid())
	h := hosts{prefix + "client", prefix + "server"}
	script := []string{"ip netns add " + h.client, "ip netns add " + h.server}
	for rail, limit := range limits {
		name := device(rail)
		script = append(script, fmt.Sprintf("ip -n %s link add %s type veth peer name %s netns %s", h.client, name, name, h.server))
		for host, address := range map[string]string{h.client: clientAddress(rail), h.server: serverAddress(rail)} {
			script = append(script,
				fmt.Sprintf("ip -n %s address add %s/24 dev %s", host, address, name),
				fmt.Sprintf("ip -n %s link set %s up", host, name),
				fmt.Sprintf("tc -n %s qdisc add dev %s root tbf rate %dmbit burst 128kb latency 20ms", host, name, limit))
		}
	}
	for _, line := range script {
		words := strings.Fields(line)
		if _, err := output(ctx, nil, words[0], words[1:]...); err != nil {
			_ = h.remove(ctx) // as much as there is
			return hosts{}, err
		}
	}
	return h, nil
}

// remove works after an interrupt too. The rails go with their namespaces.
func (h hosts) remove(ctx context.Context) (err error) {
	for _, host := range []string{h.client, h.server} {
		_, failure := output(context.WithoutCancel(ctx), nil, "ip", "netns", "delete", host)
		err = errors.Join(err, failure)
	}
	return err
}
