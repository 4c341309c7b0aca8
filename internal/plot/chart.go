// Package plot draws figures against the size of a message, on logarithmic axes, as SVG.
package plot

import (
	"math"
	"slices"
)

// Chart is a set of lines in one unit.
type Chart struct {
	Title string
	Unit  string // of the vertical axis, such as "one-way time, µs"
	Lines []Line
}

// Line is a named series, in any order.
type Line struct {
	Name   string
	Points []Point
}

// Point is a figure at a size in bytes. It is drawn only if both are above 0, and the figure is finite.
type Point struct {
	Size  int
	Value float64
}

// drawn returns the points that logarithmic axes have a place for, by size.
func (l Line) drawn() []Point {
	points := slices.DeleteFunc(slices.Clone(l.Points), func(p Point) bool {
		return p.Size <= 0 || !(p.Value > 0) || math.IsInf(p.Value, 0)
	})
	slices.SortStableFunc(points, func(a, b Point) int { return a.Size - b.Size })
	return points
}

func (c Chart) axes() (sizes, values axis) {
	var xs, ys []float64
	for _, line := range c.Lines {
		for _, p := range line.drawn() {
			xs, ys = append(xs, float64(p.Size)), append(ys, p.Value)
		}
	}
	return axisAround(xs, 2), axisAround(ys, 10)
}
