package main

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/rand/v2"
)

const hidden = 16

// model is a network with one hidden layer. Each hidden unit has a weight for each input, a bias
// and a weight in the output, whose own bias comes last. A row is the inputs and then the target.
type model []float32

func newModel(inputs int) model {
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // all ranks must start alike
	m := make(model, hidden*(inputs+2)+1)
	for i := range m {
		m[i] = float32(random.NormFloat64() / math.Sqrt(float64(inputs+hidden)))
	}
	return m
}

func (m model) unit(i int) (weights []float32, bias, out *float32) {
	size := len(m) / hidden
	u := m[i*size : (i+1)*size]
	return u[:size-2], &u[size-2], &u[size-1]
}

// miss returns how far the prediction for a row is off, and what the hidden units gave.
func (m model) miss(row []float32) (miss float32, active [hidden]float32) {
	miss = m[len(m)-1] - row[len(row)-1]
	for i := range active {
		weights, bias, out := m.unit(i)
		sum := *bias
		for j, w := range weights {
			sum += w * row[j]
		}
		active[i] = float32(math.Tanh(float64(sum)))
		miss += *out * active[i]
	}
	return miss, active
}

func (m model) addGradient(gradient model, row []float32) {
	miss, active := m.miss(row)
	gradient[len(m)-1] += miss
	for i, a := range active {
		_, _, out := m.unit(i)
		dWeights, dBias, dOut := gradient.unit(i)
		back := miss * *out * (1 - a*a)
		*dOut += miss * a
		*dBias += back
		for j := range dWeights {
			dWeights[j] += back * row[j]
		}
	}
}

func (m model) descend(gradient model, rate float32) {
	for i, d := range gradient {
		m[i] -= rate * d
	}
}

// loss is the mean squared error. Always to guess the mean target would give 1.
func (m model) loss(rows [][]float32) (mean float64) {
	for _, row := range rows {
		miss, _ := m.miss(row)
		mean += float64(miss*miss) / float64(len(rows))
	}
	return mean
}

// digest tells apart two models that differ in a single bit.
func (m model) digest() string {
	hash := sha256.New()
	_ = binary.Write(hash, binary.LittleEndian, m)
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
