package frame_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/remote/internal/frame"
)

var records = []frame.Record{
	{Target: frame.Target{ID: "a"}, Type: frame.Type{Name: "T"}, Payload: []byte("one")},
	{Target: frame.Target{ID: "a"}, Type: frame.Type{Name: "T"}, Payload: []byte("two")},
	{
		Target: frame.Target{ID: "b", Request: 300}, Type: frame.Type{Serializer: 1, Name: "U"},
		HasSender: true, Sender: frame.PID{Address: "h:1", ID: "s", Request: 2},
		Header: map[string]string{"k": "v"}, Payload: []byte{},
	},
	{
		Target: frame.Target{ID: "b", Request: 300}, Type: frame.Type{Serializer: 1, Name: "U"},
		HasSender: true, Sender: frame.PID{Address: "h:1", ID: "s", Request: 2}, Notice: true, Payload: []byte("!"),
	},
}

// These bytes are version 1, and never change.
var goldenRecords = []string{
	"\x03" + "\x01a\x00" + "\x00\x01T" + "\x03one",
	"\x00" + "\x03two",
	"\x1f" + "\x01b\xac\x02" + "\x01\x01U" + "\x03h:1\x01s\x02" + "\x01\x01k\x01v" + "\x00",
	"\x24" + "\x01!",
}

var goldenBatch = []byte(strings.Join(goldenRecords, ""))

func encode(records []frame.Record) (batch []byte) {
	var e frame.Encoder
	for _, r := range records {
		batch = append(e.AppendHead(batch, &r), r.Payload...)
	}
	return batch
}

func decode(batch []byte) (records []frame.Record, err error) {
	var d frame.Decoder
	for d.Reset(batch); d.Next(); {
		r := d.Record
		if !r.HasSender {
			r.Sender = frame.PID{}
		}
		if len(r.Header) == 0 {
			r.Header = nil
		}
		records = append(records, r)
	}
	return records, d.Err()
}

func TestGoldenBatch(t *testing.T) {
	require.Equal(t, goldenBatch, encode(records))
	decoded, err := decode(goldenBatch)
	require.NoError(t, err)
	require.Equal(t, records, decoded)
}

func TestABatchThatIsCutYieldsOnlyWholeRecords(t *testing.T) {
	start := 0
	for whole, record := range goldenRecords {
		for cut := start + 1; cut < start+len(record); cut++ {
			decoded, err := decode(goldenBatch[:cut])
			require.ErrorIs(t, err, frame.ErrMalformed)
			require.Len(t, decoded, whole)
		}
		start += len(record)
	}
}

func TestMalformedRecords(t *testing.T) {
	long, many := records[0], records[2]
	long.Target.ID, many.Header = strings.Repeat("x", frame.MaxName+1), maps.Clone(many.Header)
	for i := range frame.MaxHeaders {
		many.Header[strings.Repeat("x", i)] = ""
	}
	require.Error(t, long.Check())
	require.Error(t, many.Check())
	for name, batch := range map[string]string{
		"unknown flags":    "\x43\x01a\x00\x00\x01T\x00",
		"no target yet":    "\x02\x00\x01T\x00",
		"no type yet":      "\x01\x01a\x00\x00",
		"no sender yet":    "\x07\x01a\x00\x00\x01T\x00",
		"a huge payload":   "\x03\x01a\x00\x00\x01T\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
		"a long name":      string(encode([]frame.Record{long})),
		"too many entries": string(encode([]frame.Record{many})),
	} {
		_, err := decode([]byte(batch))
		require.ErrorIs(t, err, frame.ErrMalformed, name)
	}
}

func TestRepeatedNamesAllocateNothing(t *testing.T) {
	batch := encode(records[3:])
	var d frame.Decoder
	require.Zero(t, testing.AllocsPerRun(10, func() {
		d.Reset(batch)
		d.Next()
	}))
}

type appender interface{ Append(b []byte) []byte }

func checkGolden[F appender](t *testing.T, value F, golden string, parse func([]byte) (F, error)) {
	t.Helper()
	require.Equal(t, golden, string(value.Append(nil)))
	parsed, err := parse([]byte(golden + "what a later version adds"))
	require.NoError(t, err)
	require.Equal(t, value, parsed)
	for cut := range len(golden) {
		_, err := parse([]byte(golden[:cut]))
		require.ErrorIs(t, err, frame.ErrMalformed)
	}
}

func TestGoldenFrames(t *testing.T) {
	checkGolden(t, frame.Hello{Version: 1, Address: "a:1", Dialled: "b:2"}, "weft.remote\x01\x03a:1\x03b:2", frame.ParseHello)
	checkGolden(t, frame.Welcome{Version: 1, System: "id", MaxSize: 1 << 28}, "\x01\x02id\x80\x80\x80\x80\x01", frame.ParseWelcome)
	checkGolden(t, frame.Ack(1<<19), "\x80\x80\x20", frame.ParseAck)
	checkGolden(t, frame.Spawn{Name: "n", Kind: "k"}, "\x01n\x01k", frame.ParseSpawn)
	checkGolden(t, frame.Spawned{Status: 3, PID: frame.PID{Address: "h:1", ID: "i"}}, "\x03\x03h:1\x01i\x00", frame.ParseSpawned)
	require.EqualValues(t, []any{1, 2, 3, 4, 5},
		[]any{int(frame.TagBatch), int(frame.TagWelcome), int(frame.TagAck), int(frame.TagHold), int(frame.TagRelease)})
}

func checkRoundTrip[F appender](t *testing.T, data []byte, parse func([]byte) (F, error)) {
	if value, err := parse(data); err == nil {
		again, err := parse(value.Append(nil))
		require.NoError(t, err)
		require.Equal(t, value, again)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(goldenBatch)
	f.Add(frame.Hello{Version: 1, Address: "a:1"}.Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, _ := decode(data)
		again, err := decode(encode(decoded))
		require.NoError(t, err)
		require.Equal(t, decoded, again)
		for i := range decoded {
			require.NoError(t, decoded[i].Check())
			require.LessOrEqual(t, len(encode(decoded[i:i+1])), decoded[i].Size())
		}
		checkRoundTrip(t, data, frame.ParseHello)
		checkRoundTrip(t, data, frame.ParseWelcome)
		checkRoundTrip(t, data, frame.ParseAck)
		checkRoundTrip(t, data, frame.ParseSpawn)
		checkRoundTrip(t, data, frame.ParseSpawned)
	})
}
