package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// PerLane is a value for each device or transport, and under "" for all others.
type PerLane[T cmp.Ordered] map[string]T

// For returns a lane's value, or zero if it has none.
func (p PerLane[T]) For(device, transport string) T {
	if value, ok := p[strings.ToLower(device)]; ok && device != "" {
		return value
	}
	return cmp.Or(p[transport], p[""])
}

func parsePerLane[T cmp.Ordered](text string, parse func(string) (T, error)) (PerLane[T], error) {
	if strings.EqualFold(text, "auto") {
		return nil, nil
	}
	values := PerLane[T]{}
	for _, item := range splitList(text) {
		name, number, named := strings.Cut(item, "=")
		if !named {
			name, number = "", item
		}
		name = strings.ToLower(strings.TrimSpace(name))
		value, err := parse(number)
		var zero T
		switch _, twice := values[name]; {
		case err != nil:
			return nil, err
		case value <= zero:
			return nil, errors.New("each value must be above zero")
		case twice:
			return nil, fmt.Errorf("%q gives a second value for the same lanes", item)
		}
		values[name] = value
	}
	return values, nil
}
