package wire

import (
	"bytes"
	"encoding/hex"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type appender interface{ Append(b []byte) []byte }

// parse reads a frame as the kind that it names.
func parse(kind Kind, frame []byte) (f appender, payload []byte, err error) {
	switch kind {
	case KindEager:
		f, payload, err = ParseEager(frame)
	case KindData:
		f, payload, err = ParseData(frame)
	case KindAnnounce:
		f, err = ParseAnnounce(frame)
	case KindClear:
		f, err = ParseClear(frame)
	case KindCredit:
		f, err = ParseCredit(frame)
	case KindWaive:
		f, err = ParseWaive(frame)
	default:
		f, err = ParseSignal(frame)
	}
	return f, payload, err
}

// The bytes are spelled out because released versions depend on them.
var frames = []struct {
	name  string
	frame appender
	hex   string
	tail  int // the most bytes that may follow, or -1 if only the lane limits them
}{
	{"eager", Eager{0x0102, math.MaxUint64 - 1}, "01 00 0201 feffffffffffffff", MaxInline},
	{
		"announce", Announce{Space: 3, Attended: true, Tag: 4, ID: 5, Length: 6 << 32, Source: []byte{}},
		"02 01 0300 0400000000000000 0500000000000000 0000000006000000", MaxSource,
	},
	{"clear", Clear{1, 2 << 32}, "03 0100000000000000 0000000002000000", 0},
	{"data", Data{1, 2 << 32}, "04 0100000000000000 0000000002000000", -1},
	{"credit", Credit{1, false, 2}, "08 00 0100 0200000000000000", 0},
	{"tight credit", Credit{1, true, 0}, "08 01 0100 0000000000000000", 0},
	{"waive", Waive{1, 2}, "09 00 0100 0200000000000000", 0},
	{"signal", Signal{KindFlush, 7}, "0a 0700000000000000", 0},
}

func unhex(t *testing.T, text string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	require.NoError(t, err)
	return b
}

func TestFramesRoundTrip(t *testing.T) {
	for _, c := range frames {
		want := unhex(t, c.hex)
		require.Equal(t, want, c.frame.Append([]byte("kept"))[4:], c.name)
		got, payload, err := parse(Kind(want[0]), want)
		require.NoError(t, err, c.name)
		require.Equal(t, c.frame, got)
		require.Empty(t, payload, c.name)
	}
}

func TestKindsKeepTheirNumbers(t *testing.T) {
	for i, kind := range []Kind{
		KindEager, KindAnnounce, KindClear, KindData, KindTaken, KindRefused, KindWithdraw, KindCredit,
		KindWaive, KindFlush, KindFlushed, KindPing, KindPong, KindClosing, KindGoodbye, KindFarewell,
	} {
		require.EqualValues(t, i+1, kind)
	}
}

func TestFrameCutAtAnyByteIsMalformed(t *testing.T) {
	for _, c := range frames {
		whole := c.frame.Append(nil)
		for n := range whole {
			_, _, err := parse(Kind(whole[0]), whole[:n:n])
			require.ErrorIs(t, err, ErrMalformed, "%s cut to %d bytes", c.name, n)
		}
	}
}

func TestFrameTailIsKeptUpToItsLimit(t *testing.T) {
	for _, c := range frames {
		tail := bytes.Repeat([]byte{0xa5}, max(c.tail, -c.tail))
		whole := append(c.frame.Append(nil), tail...)
		got, payload, err := parse(Kind(whole[0]), whole)
		require.NoError(t, err, c.name)
		require.Equal(t, whole, append(got.Append(nil), payload...), c.name)
		if c.tail >= 0 {
			_, _, err = parse(Kind(whole[0]), append(whole, 0))
			require.ErrorIs(t, err, ErrMalformed, c.name)
		}
	}
}

func TestFramesAllocateNothing(t *testing.T) {
	var failures int
	note := func(err error) {
		if err != nil {
			failures++
		}
	}
	require.Zero(t, testing.AllocsPerRun(100, func() {
		var b [MaxHead]byte
		_, _, err := ParseEager(Eager{}.Append(b[:0]))
		note(err)
		_, _, err = ParseData(Data{}.Append(b[:0]))
		note(err)
		_, err = ParseAnnounce(Announce{Source: []byte("source")}.Append(b[:0]))
		note(err)
		_, err = ParseClear(Clear{}.Append(b[:0]))
		note(err)
		_, err = ParseCredit(Credit{}.Append(b[:0]))
		note(err)
		_, err = ParseWaive(Waive{}.Append(b[:0]))
		note(err)
		_, err = ParseSignal(Signal{}.Append(b[:0]))
		note(err)
		_, err = ParsePrefix(Prefix{Frame: 1}.Append(b[:0]))
		note(err)
	}))
	require.Zero(t, failures)
}

func FuzzFrame(f *testing.F) {
	for _, c := range frames {
		f.Add(c.frame.Append(nil))
		f.Add(append(c.frame.Append(nil), "tail"...))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		for kind := KindEager; kind <= KindFlush; kind++ {
			first, payload, err := parse(kind, input)
			if err != nil {
				require.ErrorIs(t, err, ErrMalformed)
				continue
			}
			// Unknown flags are dropped, so values survive, but not always bytes.
			again := append(first.Append(nil), payload...)
			require.Len(t, again, len(input))
			second, _, err := parse(kind, again)
			require.NoError(t, err)
			require.Equal(t, first, second)
		}
	})
}
