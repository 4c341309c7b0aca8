package main

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft"
)

func TestServerCatchesAFaultyClient(t *testing.T) {
	t.Setenv("WEFT_NET_DEVICES", "lo,lo0,Loopback Pseudo-Interface 1")
	requests := sequence{session: 0xabc, kind: request}
	flipped := append(bytes.Clone(requests.payload(0)), 0)[1:]
	type message struct {
		tag  weft.Tag
		data []byte
	}
	first := message{0, requests.payload(0)}
	for name, c := range map[string]struct {
		sent []message
		want error
	}{
		"corrupt":   {[]message{{0, flipped}}, errCorrupt},
		"repeated":  {[]message{first, first}, errRepeated},
		"reordered": {[]message{{1, requests.payload(1)}, first}, errReordered},
		"silent":    {nil, errHang},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var address string
			server, err := startNode(ctx, pace{time.Millisecond, time.Minute, time.Second}, "127.0.0.1:0", func(r report) {
				if r.Listening != "" {
					address = r.Listening
				}
			})
			require.NoError(t, err)
			defer server.worker.Close()
			client, err := server.worker.Dial(ctx, address, weft.ClientID("abc", nil))
			require.NoError(t, err)
			client.Subscribe(ctx, weft.Any())
			for _, m := range c.sent {
				client.StartSend(ctx, m.tag, weft.Bytes(m.data))
			}
			require.ErrorIs(t, server.watch(ctx), c.want)
		})
	}
}

func TestLedgerExcusesOnlyAKilledOrClosedReceiver(t *testing.T) {
	for name, c := range map[string]struct {
		ended  *mark
		killed bool
		want   error
	}{
		"all received":     {&mark{1, 5, false}, false, nil},
		"one missing":      {&mark{1, 4, false}, false, errLost},
		"killed only then": {&mark{1, 4, false}, true, errLost},
		"no account":       {nil, false, errLost},
		"killed":           {nil, true, nil},
		"closed":           {&mark{1, 4, true}, false, nil},
	} {
		var l ledger
		server := &process{killed: c.killed}
		l.note(server, report{Opened: 1})
		l.note(server, report{Ended: c.ended})
		l.note(&process{}, report{Flushed: &mark{Session: 1, Requests: 5}})
		require.ErrorIs(t, l.settle(), c.want, name)
	}
}

func TestAnyGrowthBeyondTheSlackIsCaught(t *testing.T) {
	require.NoError(t, slack.flatSince(usage{}))
	for _, grown := range []usage{{HeapKiB: 2 << 10}, {ResidentKiB: 2 * slack.ResidentKiB}, {Goroutines: 3}, {Descriptors: 3}, {SharedMappings: 3}} {
		require.ErrorIs(t, grown.flatSince(usage{}), errGrowth)
	}
}
