package main

import (
	"encoding/binary"
	"math/rand/v2"
)

const (
	features     = 4
	learningRate = 0.05

	// Weights are stored in fixed point, so that an atomic add updates one and no update is lost.
	fixedOne = 1 << 32
)

type vector [features]float64

// truth is what the workers' data follows, and the weights should come to.
var truth = vector{2, -3, 0.5, 7}

// sample stands for a worker's own data: an input, and the output seen for it.
func sample() (x vector, y float64) {
	for i := range x {
		x[i] = rand.NormFloat64() //nolint:gosec // data, not secrets
	}
	return x, truth.dot(x)
}

// correction returns one step of gradient descent on the squared error.
func (v vector) correction(x vector, y float64) (step vector) {
	miss := y - v.dot(x)
	for i := range step {
		step[i] = learningRate * miss * x[i]
	}
	return step
}

func (v vector) dot(x vector) (sum float64) {
	for i := range v {
		sum += v[i] * x[i]
	}
	return sum
}

func toFixed(value float64) uint64 { return uint64(int64(value * fixedOne)) }

func decode(words []byte) (weights vector) {
	for i := range weights {
		weights[i] = float64(int64(binary.NativeEndian.Uint64(words[i*word:]))) / fixedOne
	}
	return weights
}
