package observe_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft"
	"github.com/weft/weft/observe"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func textOf(t *testing.T, stats weft.Stats) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, observe.WriteText(&text, stats))
	return text.String()
}

// eventful has something in every section, and name wherever there is text.
func eventful(name string) weft.Stats {
	counters := weft.Counters{Sent: weft.Traffic{Push: weft.Count{Messages: 2, Bytes: 3 << 19}}, Stalls: 1, Fallbacks: 2}
	return weft.Stats{
		Time: noon, Counters: counters, Unhandled: 5,
		Memory:   weft.MemoryStats{Unmatched: 300, Lanes: 2048, CreditPool: 64 << 20},
		Unusable: []weft.Fallback{{From: name, Reason: name}},
		Spaces: []weft.SpaceStats{{
			Name: name, Open: true, Posted: 40, Unmatched: 1,
			Receives: []weft.WaitingReceive{
				{Endpoint: 1, Peer: name, Tag: 42, Mask: math.MaxUint64, Since: noon.Add(-25 * time.Hour)},
				{Tag: 0x1234, Mask: 0xff00, Since: noon.Add(-1500 * time.Millisecond)},
				{Since: noon.Add(time.Second)},
			},
			Messages: []weft.UnmatchedMessage{{Endpoint: 9, Peer: name, Tag: 43, Len: 8, Since: noon.Add(-time.Minute)}},
		}},
		Endpoints: []weft.EndpointStats{{
			ID: 1, Peer: name, Transport: name, Counters: counters, Sending: 1,
			FellBack: []weft.Fallback{{From: name, Reason: name, Count: 2}},
			Lanes:    []weft.LaneStats{{Transport: name, Device: name, Local: name, Remote: name, Bandwidth: 1 << 30, Dropped: true}},
			Flows:    []weft.FlowStats{{Space: name, PeerCredit: 1024, Stalled: true}},
			Sends:    []weft.WaitingSend{{Space: name, Tag: 44, Len: 100, For: name, Since: noon.Add(-time.Second)}},
		}},
	}
}

func TestTextStartsWithWhatWaits(t *testing.T) {
	require.Equal(t, `As of 2026-01-02 12:00:00 UTC, with 1 endpoint open.

Receives that wait for a message: 40
  SINCE                          TAG                              FROM      SPACE
  2026-01-01 11:00:00 (25h0m0s)  42 (0x2a)                        #1 x      x
  11:59:58 (1.5s)                4608 (0x1200) under mask 0xff00  any peer  x
  12:00:01 (0s)                  any                              any peer  x
  and 37 more

Messages that lie unmatched: 1
  SINCE            TAG        FROM          SIZE  SPACE
  11:59:00 (1m0s)  43 (0x2b)  #9 x (ended)  8 B   x

Sends that wait: 1
  SINCE          TAG        TO    SIZE   WAITS FOR  SPACE
  11:59:59 (1s)  44 (0x2c)  #1 x  100 B  x          x

Traffic
  PROTOCOL  SENT         RECEIVED
  push      2 (1.5 MiB)  0 (0 B)
  active messages: 5 had no handler, and 0 made theirs panic

Endpoints: 1
  PEER  OVER  SENT         RECEIVED  SENDING  LANDING  STALLS
  #1 x  x     2 (1.5 MiB)  0 (0 B)   1        0        1

Credit: 0 B of 64.0 MiB lent, 1 stall so far
  PEER  WE MAY SEND   IT MAY SEND  UNMATCHED HERE  SPACE
  #1 x  0 B, stalled  1.0 KiB      0 B             x

Fallbacks: 2 so far
  PEER        FROM  TIMES  REASON
  every peer  x     -      x
  #1 x        x     2      x

Lanes: 1
  PEER  OVER  LOCAL  REMOTE  BANDWIDTH           LARGE OUT  LARGE IN
  #1    x x   x      x       1.0 GiB/s, dropped  0 B        0 B

Memory: 300 B in unmatched messages, 2.0 KiB in lanes, 0 B in regions
`, textOf(t, eventful("x")))
}

func FuzzNoTextReachesTheTerminalOrForgesALine(f *testing.F) {
	for _, name := range []string{hostileName, "\xff\xfe\xc2", "\x00\v\f\b\u0085\u2066", "%s%!", "größe", strings.Repeat("\x1b", 5000)} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		text := textOf(t, eventful(name))
		require.True(t, utf8.ValidString(text))
		require.Equal(t, strings.Count(textOf(t, eventful("x")), "\n"), strings.Count(text, "\n"))
		require.False(t, strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }), "%q", text)
	})
}

func TestTextOfACrowdIsShortAndPutsThoseThatWaitFirst(t *testing.T) {
	stats := weft.Stats{Time: noon}
	for id := range uint64(10_000) {
		stats.Endpoints = append(stats.Endpoints, weft.EndpointStats{
			ID: id + 1, Peer: fmt.Sprint("peer", id+1), Lanes: make([]weft.LaneStats, 1), Flows: make([]weft.FlowStats, 1),
			FellBack: []weft.Fallback{{From: "shm", Reason: "another host", Count: 1}},
		})
	}
	for i := range 2 { // two long queues, which must not hide a younger one
		busy := &stats.Endpoints[7000+i]
		for busy.Sending = 1000; len(busy.Sends) < 32; {
			busy.Sends = append(busy.Sends, weft.WaitingSend{Since: noon.Add(-time.Hour)})
		}
	}
	stats.Endpoints[8000].Sending, stats.Endpoints[8000].Sends = 1, []weft.WaitingSend{{Tag: 77, Since: noon}}
	stats.Endpoints[9000].Flows[0].Unmatched = 1
	stats.Spaces = []weft.SpaceStats{{Posted: 1, Receives: []weft.WaitingReceive{{Endpoint: 5000, Since: noon}}}}

	text := textOf(t, stats)
	require.Less(t, strings.Count(text, "\n"), 250)
	require.Regexp(t, `77 \(0x4d\).*\n  and 1961 more`, text)
	require.Regexp(t, `Endpoints: 10000\n.*\n  #7001 .*\n  #7002 .*\n  #8001 .*\n  #9001 .*\n  #5000 .*\n  #1 (.*\n)+  and 9960 more`, text)
	require.Regexp(t, `#1 peer1 and 9999 others +shm +10000 +another host`, text)
}
