package wire

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var records = []Record{
	Hello{Dialect: Spoken},
	Hello{Dialect{1, 9, 1 << 63}, WorkerID{1, 15: 2}, []string{"shm", "tcp"}, Nonce{3, 15: 4}, "me", []byte{5}},
	Challenge{Nonce{1, 15: 2}},
	Proofs{},
	Proofs{[]MAC{{1}, {31: 2}}},
	Welcome{Proof: MAC{1, 31: 2}},
	Welcome{Dialect: Spoken, Offers: []Offer{{"shm", []byte{1, 2, 3}}, {"tcp", []byte{}}}},
	Welcome{Ticket: Ticket{[16]byte{1}, Secret{2}}, Places: []Place{
		{"lo", netip.MustParseAddrPort("127.0.0.1:1")}, {"", netip.MustParseAddrPort("[::1]:2")},
	}},
	Join{[16]byte{1}, 2, Token{3}},
	Reject{"no"},
	Choice{"shm"},
	Trial{Body: []byte{1, 2, 3}},
	Trial{[]byte{}, "no port"},
	Verdict{},
	Verdict{"not that one"},
}

// rawRecord has a truthful head, whatever its body.
func rawRecord(kind recordKind, body []byte) []byte {
	return append(le.AppendUint16(le.AppendUint16([]byte(magic), uint16(kind)), uint16(len(body))), body...)
}

func TestRecordsRoundTrip(t *testing.T) {
	for _, want := range records {
		got, err := ParseRecord(AppendRecord(nil, want))
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestHelloKeepsItsBytes(t *testing.T) {
	want := "WEFT\r\n\r\n" + string(unhex(t, "0100 3800  0100 0200 0300000000000000  0400000000000000 0000000000000000  01 0300 746370"+
		"0500000000000000 0000000000000000  0100 61  0100 06"))
	require.Equal(t, want, string(AppendRecord(nil, Hello{Dialect{1, 2, 3}, WorkerID{4}, []string{"tcp"}, Nonce{5}, "a", []byte{6}})))
}

func TestHelloThatSaysTooMuchIsMalformed(t *testing.T) {
	for _, hello := range []Hello{{ClientID: strings.Repeat("x", MaxClientID+1)}, {ClientData: make([]byte, MaxClientData+1)}} {
		_, err := ParseRecord(AppendRecord(nil, hello))
		require.ErrorIs(t, err, ErrMalformed)
	}
}

func TestProofsBeyondTheLimitAreNotRead(t *testing.T) {
	got, err := ParseRecord(AppendRecord(nil, Proofs{make([]MAC, 200)}))
	require.NoError(t, err)
	require.Equal(t, Proofs{make([]MAC, MaxSecrets)}, got)
}

func TestRecordCutAtAnyByteIsMalformed(t *testing.T) {
	for _, record := range records {
		whole := AppendRecord(nil, record)
		for n := range whole {
			_, err := ParseRecord(whole[:n:n])
			require.ErrorIs(t, err, ErrMalformed, "%#v cut to %d bytes", record, n)

			length, err := RecordLength(whole[:n:n])
			require.NoError(t, err)
			if n < RecordHeadLength {
				require.Zero(t, length)
				continue
			}
			require.Len(t, whole, length)
			_, err = ParseRecord(rawRecord(record.kind(), whole[RecordHeadLength:n]))
			require.ErrorIs(t, err, ErrMalformed, "%#v whose head owns up to %d bytes", record, n)
		}
	}
}

func TestFieldsOfLaterVersionsAreIgnored(t *testing.T) {
	for _, want := range records {
		got, err := ParseRecord(rawRecord(want.kind(), append(want.appendBody(nil), "news"...)))
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestOtherProtocolsAreRefusedAtTheFirstWrongByte(t *testing.T) {
	for _, start := range []string{"H", "WEFX", "SSH-2.0-OpenSSH\r\n", "\x16\x03\x01"} {
		_, err := RecordLength([]byte(start))
		require.ErrorIs(t, err, ErrNotWeft, "%q", start)
	}
	_, err := RecordLength([]byte{tlsHandshake})
	require.ErrorIs(t, err, ErrTLS)
}

func TestUnknownOrHugeRecordIsMalformed(t *testing.T) {
	_, err := ParseRecord(rawRecord(99, nil))
	require.ErrorIs(t, err, ErrMalformed)
	_, err = RecordLength(rawRecord(recordReject, make([]byte, MaxRecord+1))[:RecordHeadLength])
	require.ErrorIs(t, err, ErrMalformed)
}

func TestLongProseIsCutToFit(t *testing.T) {
	got, err := ParseRecord(AppendRecord(nil, Reject{strings.Repeat("x", 1<<17)}))
	require.NoError(t, err)
	require.Equal(t, Reject{strings.Repeat("x", maxField)}, got)
}

func TestDialectsSettleOnTheNewestCommonVersion(t *testing.T) {
	common, err := Dialect{1, 3, 0b011}.Common(Dialect{2, 5, 0b110})
	require.NoError(t, err)
	require.Equal(t, Dialect{3, 3, 0b010}, common)
	_, err = Dialect{1, 1, 0}.Common(Dialect{2, 5, 0})
	require.ErrorContains(t, err, "1 to 1, the other 2 to 5")
}

func FuzzRecord(f *testing.F) {
	for _, record := range records {
		f.Add(uint16(record.kind()), record.appendBody(nil))
		f.Add(uint16(0), AppendRecord(nil, record))
	}
	f.Fuzz(func(t *testing.T, kind uint16, input []byte) {
		if kind != 0 { // mutation alone rarely keeps a head truthful
			input = rawRecord(recordKind(kind), input)
		}
		first, err := ParseRecord(input)
		if err != nil {
			require.Nil(t, first)
			return
		}
		second, err := ParseRecord(AppendRecord(nil, first))
		require.NoError(t, err)
		if len(input) <= maxField {
			require.Equal(t, first, second)
		}
	})
}
