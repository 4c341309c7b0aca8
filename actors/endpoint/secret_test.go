package endpoint

import (
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/wire"
)

var challenge = wire.Challenge{Nonce: wire.Nonce{7}}

func holding(secrets ...string) (done stepDone) {
	for _, secret := range secrets {
		done.secrets = append(done.secrets, []byte(secret))
	}
	return done
}

func proofsOf(secrets ...string) (proofs wire.Proofs) {
	for _, secret := range secrets {
		proofs.MACs = append(proofs.MACs, wire.Prove([]byte(secret), hello, challenge, false))
	}
	return proofs
}

func welcomeBy(secret string) wire.Welcome {
	proved := welcome
	proved.Proof = wire.Prove([]byte(secret), hello, challenge, true)
	proved.Ticket = wire.Veil(proved.Ticket, []byte(secret), hello, challenge)
	return proved
}

func proved(t *testing.T, secrets ...string) story {
	return dialled(t).on(holding(secrets...), exchange{hello}).on(heard(challenge), exchange{proofsOf(secrets...)})
}

func challenging(t *testing.T, secrets ...string) story {
	return story{t, &accepting{transports: both, challenge: challenge}}.
		on(fine, connect{}).
		on(holding(secrets...), exchange{}).
		on(heard(hello), exchange{challenge})
}

func TestDiallerProvesEachSecretAndTakesAProofOfAny(t *testing.T) {
	proved(t, "old", "new").on(heard(welcomeBy("old")), answer{shmOffer})
	proved(t, "old", "new").on(heard(welcomeBy("new")), answer{shmOffer})
}

func TestDiallerLeavesAListenerThatProvesNothing(t *testing.T) {
	reflected := welcome
	reflected.Proof = proofsOf("right").MACs[0]
	for _, unproven := range []wire.Welcome{welcome, welcomeBy("wrong"), reflected} {
		proved(t, "right").givesUp(heard(unproven), fault.ErrRejected, "has not proved")
	}
	dialled(t).on(holding("right"), exchange{hello}).givesUp(heard(welcomeBy("right")), fault.ErrRejected, "has not proved")
}

func TestDiallerAnswersOneChallengeAndOnlyWithASecret(t *testing.T) {
	greeted(t).givesUp(heard(challenge), fault.ErrRejected, "WEFT_SECRET")
	proved(t, "right").givesUp(heard(challenge), fault.ErrUnreachable, "out of turn")
	choseShm(t).givesUp(heard(challenge), fault.ErrPeerLost, "out of turn")
}

func TestListenerProvesTheSecretThatBothHold(t *testing.T) {
	challenging(t, "older", "old").
		on(heard(proofsOf("new", "old")), vet{hello}).
		on(fine, makeOffers{both}).
		on(offered, exchange{welcomeBy("old")}).
		on(heard(choice("tcp")), confirm{"tcp"})
}

func TestListenerRejectsAnyOtherProof(t *testing.T) {
	replayed := wire.Prove([]byte("right"), hello, wire.Challenge{}, false)
	for _, proofs := range []wire.Proofs{{}, proofsOf("wrong"), {MACs: []wire.MAC{{}, replayed, welcomeBy("right").Proof}}} {
		challenging(t, "right").on(heard(proofs), reject{"the secret is wrong"})
	}
}

func TestChallengeCannotBeSkipped(t *testing.T) {
	for _, record := range []wire.Record{choice("tcp"), hello, wire.Join{}, challenge} {
		challenging(t, "right").givesUp(heard(record), fault.ErrPeerLost, "out of turn")
	}
	accepted(t).givesUp(heard(proofsOf("right")), fault.ErrPeerLost, "out of turn")
	welcomed(t).givesUp(heard(proofsOf("right")), fault.ErrPeerLost, "out of turn")
}

func TestMismatchOfTLSIsARejection(t *testing.T) {
	plain := tls.RecordHeaderError{RecordHeader: [5]byte([]byte("WEFT\r"))}
	dialled(t).givesUp(stepDone{err: explain(plain, errLacksTLS)}, fault.ErrRejected, errLacksTLS.Error())
	accepted(t).on(stepDone{err: explain(wire.ErrTLS, nil)}, reject{errLacksTLS.Error()})
	story{t, &accepting{}}.on(fine, connect{}).on(stepDone{err: explain(plain, errNeedsTLS)}, reject{errNeedsTLS.Error()})
}

func TestPlainRecordAfterTheTLSHandshakeIsOnlyBadInput(t *testing.T) {
	plain := tls.RecordHeaderError{Msg: "no TLS record", RecordHeader: [5]byte([]byte("WEFT\r"))}
	require.Equal(t, plain, explain(plain, nil))
	accepted(t).givesUp(stepDone{err: explain(plain, nil)}, fault.ErrPeerLost, plain.Msg)
}
