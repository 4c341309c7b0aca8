package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
)

// load returns the rows of a CSV file, or generated ones, with each column scaled to mean 0 and variance 1.
func load(path string) ([][]float32, error) {
	if path == "" {
		return standardise(generate()), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := readCSV(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return standardise(rows), nil
}

func generate() [][]float64 {
	random := rand.New(rand.NewPCG(2, 2)) //nolint:gosec // all ranks must have the same rows
	rows := make([][]float64, 1000)
	for i := range rows {
		a, b, c := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
		rows[i] = []float64{a, b, c, math.Sin(2*a) + b*c/2 + random.NormFloat64()/10}
	}
	return rows
}

func standardise(rows [][]float64) [][]float32 {
	scaled := make([][]float32, len(rows))
	for column := range rows[0] {
		var mean, squares float64
		for i, row := range rows {
			before := mean
			mean += (row[column] - mean) / float64(i+1)
			squares += (row[column] - mean) * (row[column] - before)
		}
		spread := math.Sqrt(squares / float64(len(rows)))
		if spread == 0 {
			spread = 1
		}
		for i, row := range rows {
			scaled[i] = append(scaled[i], float32((row[column]-mean)/spread))
		}
	}
	return scaled
}
