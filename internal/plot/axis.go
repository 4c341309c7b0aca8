package plot

import (
	"math"
	"slices"
	"strconv"
)

const mostTicks = 9

// axis runs from one whole power of its base to a higher one.
type axis struct {
	base      float64
	low, high int // exponents
}

func axisAround(values []float64, base float64) axis {
	a := axis{base: base}
	if len(values) > 0 {
		const slack = 1e-9 // the logarithm of a whole power may be slightly off
		a.low = int(math.Floor(a.log(slices.Min(values)) + slack))
		a.high = int(math.Ceil(a.log(slices.Max(values)) - slack))
	}
	a.high = max(a.high, a.low+1)
	return a
}

func (a axis) log(value float64) float64 { return math.Log(value) / math.Log(a.base) }

// share is 0 at the axis's start and 1 at its end.
func (a axis) share(value float64) float64 {
	return (a.log(value) - float64(a.low)) / float64(a.high-a.low)
}

// ticks returns the values to label.
func (a axis) ticks() (values []float64) {
	span := a.high - a.low
	for exponent := a.low; exponent <= a.high; exponent += span/mostTicks + 1 {
		power := math.Pow(a.base, float64(exponent))
		values = append(values, power)
		if a.base == 10 && span <= 3 && exponent < a.high {
			values = append(values, 2*power, 5*power)
		}
	}
	return values
}

// FormatSize returns a number of bytes in the largest binary unit that divides it, such as "4 KiB".
func FormatSize(size int64) string {
	unit := "B"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if size == 0 || size%1024 != 0 {
			break
		}
		size, unit = size/1024, larger
	}
	return strconv.FormatInt(size, 10) + " " + unit
}

// formatValue has only a float32's digits, which hides the error of a computed power.
func formatValue(value float64) string { return strconv.FormatFloat(value, 'f', -1, 32) }
