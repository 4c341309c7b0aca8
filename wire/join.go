package wire

import (
	"crypto/hmac"
	"crypto/sha256"
)

// Ticket lets the dialler of an endpoint add lanes to it.
type Ticket struct {
	Endpoint [16]byte
	Secret   Secret
}

// Token proves that its bearer holds a ticket. Each is good for one lane number and one side.
type Token [16]byte

// Token returns the token for a lane: the dialler's, or the listener's answer to it.
func (t Ticket) Token(lane uint64, answer bool) Token {
	mac := hmac.New(sha256.New, t.Secret[:])
	mac.Write(append(le.AppendUint64(t.Endpoint[:], lane), flagIf(answer, 1)))
	return Token(mac.Sum(nil))
}

// Equal compares in constant time.
func (t Token) Equal(other Token) bool { return hmac.Equal(t[:], other[:]) }

// Join stands in place of Hello, to add a lane to an endpoint. Another Join answers it.
type Join struct {
	Endpoint [16]byte
	Lane     uint64
	Token    Token
}

func (Join) kind() recordKind { return recordJoin }

func (r Join) appendBody(b []byte) []byte {
	return append(le.AppendUint64(append(b, r.Endpoint[:]...), r.Lane), r.Token[:]...)
}

func parseJoin(f *fields) Join { return Join{f.sixteen(), f.uint64(), f.sixteen()} }
