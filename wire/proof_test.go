package wire

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProofHoldsForOneHandshakeAndOneSide(t *testing.T) {
	secret := []byte("secret")
	proof := Prove(secret, Hello{ClientID: "a"}, Challenge{}, false)
	require.True(t, proof.Equal(Prove(secret, Hello{ClientID: "a"}, Challenge{}, false)))
	for changed, other := range map[string]MAC{
		"secret":           Prove([]byte("Secret"), Hello{ClientID: "a"}, Challenge{}, false),
		"side":             Prove(secret, Hello{ClientID: "a"}, Challenge{}, true),
		"listener's nonce": Prove(secret, Hello{ClientID: "a"}, Challenge{Nonce{15: 1}}, false),
		"dialler's nonce":  Prove(secret, Hello{ClientID: "a", Nonce: Nonce{15: 1}}, Challenge{}, false),
		"dialect":          Prove(secret, Hello{ClientID: "a", Dialect: Dialect{Features: 1}}, Challenge{}, false),
		"target":           Prove(secret, Hello{ClientID: "a", Target: WorkerID{1}}, Challenge{}, false),
		"id":               Prove(secret, Hello{ClientID: "b"}, Challenge{}, false),
		"data":             Prove(secret, Hello{ClientID: "a", ClientData: []byte{0}}, Challenge{}, false),
		"id moved to data": Prove(secret, Hello{ClientData: []byte("a")}, Challenge{}, false),
	} {
		require.False(t, proof.Equal(other), changed)
	}
}
