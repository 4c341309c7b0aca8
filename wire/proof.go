package wire

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
)

const (
	// MaxSecrets is how many secrets a side may hold at once, as it does while they are changed.
	MaxSecrets = 4
	// MaxClientID is the length of the longest id that a dialler may give.
	MaxClientID = 255
	// MaxClientData is the most that it may say beside that.
	MaxClientData = 1 << 10
)

// Nonce makes each handshake's proofs useless in any other.
type Nonce [16]byte

// MAC proves that a side holds a secret.
type MAC [sha256.Size]byte

// Prove returns the dialler's or the listener's proof in the handshake of hello and challenge.
func Prove(secret []byte, hello Hello, challenge Challenge, listener bool) MAC {
	return sign(secret, hello, challenge, flagIf(listener, 1))
}

// Veil hides a ticket's secret from whoever sees the handshake and lacks the shared one, or shows it again.
func Veil(ticket Ticket, secret []byte, hello Hello, challenge Challenge) Ticket {
	const side = 2 // of no proof, so this never travels
	pad := sign(secret, hello, challenge, side)
	subtle.XORBytes(ticket.Secret[:], ticket.Secret[:], pad[:])
	return ticket
}

func sign(secret []byte, hello Hello, challenge Challenge, side uint8) MAC {
	text := append(append(append([]byte(magic), side), hello.Nonce[:]...), challenge.Nonce[:]...)
	text = append(hello.Dialect.append(text), hello.Target[:]...)
	mac := hmac.New(sha256.New, secret)
	mac.Write(appendField(appendField(text, hello.ClientID), hello.ClientData))
	return MAC(mac.Sum(nil))
}

// Equal compares in constant time.
func (m MAC) Equal(other MAC) bool { return hmac.Equal(m[:], other[:]) }

// Challenge answers Hello if the listener has a secret.
type Challenge struct{ Nonce Nonce }

func (Challenge) kind() recordKind             { return recordChallenge }
func (r Challenge) appendBody(b []byte) []byte { return append(b, r.Nonce[:]...) }

// Proofs answers Challenge, with one proof for each of the dialler's secrets.
type Proofs struct{ MACs []MAC }

func (Proofs) kind() recordKind { return recordProofs }

func (r Proofs) appendBody(b []byte) []byte {
	b = append(b, uint8(len(r.MACs)))
	for _, mac := range r.MACs {
		b = append(b, mac[:]...)
	}
	return b
}

func parseProofs(f *fields) (r Proofs) {
	for range min(f.uint8(), MaxSecrets) {
		r.MACs = append(r.MACs, f.mac())
	}
	return r
}
