package config

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
)

const (
	// MinTimeout is the shortest peer timeout: below it, scheduling alone would fail peers.
	MinTimeout = 10 * time.Millisecond
	maxEager   = 2 << 20 // half of the most credit that a sender gets
	maxCPU     = 1023
)

func parseChoice[T ~string](text string, choices ...T) (T, error) {
	var names []string
	for _, choice := range choices {
		if strings.EqualFold(text, string(choice)) {
			return choice, nil
		}
		names = append(names, string(choice))
	}
	return "", errors.New("choose from " + listed(names))
}

func parseSwitch(text string) (bool, error) {
	on := []string{"true", "yes", "on", "1"}
	word, err := parseChoice(text, slices.Concat(on, []string{"false", "no", "off", "0"})...)
	return slices.Contains(on, word), err
}

func parseCount(text string, least, most int) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < least || count > most {
		return 0, fmt.Errorf("give a whole number from %d to %d", least, most)
	}
	return count, nil
}

func parseSizeOrAuto(text string, auto, least, most int) (int, error) {
	if strings.EqualFold(text, "auto") {
		return auto, nil
	}
	size, err := ParseSize(text)
	if err != nil || size < least || size > most {
		return 0, fmt.Errorf("give auto, or a size such as 64K, from %d to %dM", least, most>>20)
	}
	return size, nil
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if err != nil {
		return 0, errors.New("give a number and its unit, such as 30s, 1.5m or 500ms")
	}
	return d, nil
}

func parseTimeout(text string) (time.Duration, error) {
	timeout, err := parseDuration(text)
	if err != nil {
		return 0, err
	}
	if timeout < MinTimeout {
		return 0, fmt.Errorf("must be at least %s", MinTimeout)
	}
	return timeout, nil
}

// ParseSize reads a count of bytes, where K, M and G are powers of 1024.
func ParseSize(text string) (int, error) {
	text = strings.Join(strings.Fields(text), "")
	if strings.HasSuffix(text, "i") { // as Kubernetes spells sizes
		text += "B"
	}
	size, err := units.RAMInBytes(text)
	if bare, bareErr := strconv.ParseFloat(text, 64); err != nil || size < 0 || size > math.MaxInt || bareErr == nil && bare != float64(size) {
		return 0, errors.New("give a size such as 512, 64K, 1.5M or 2G")
	}
	return int(size), nil
}

// ParseCPUs reads a list such as 2,4-7, and keeps its order.
func ParseCPUs(text string) (cpus []int, err error) {
	for _, item := range splitList(text) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(strings.TrimSpace(from))
		last, errLast := strconv.Atoi(strings.TrimSpace(to))
		if errFirst != nil || errLast != nil || first > last || last > maxCPU {
			return nil, fmt.Errorf("give CPU numbers from 0 to %d, such as 3 or 2,4-7", maxCPU)
		}
		for cpu := first; cpu <= last; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

func parseFolder(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	info, err := os.Stat(text)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", errors.New("is not a folder")
	}
	return filepath.Abs(text)
}

func parseLog(text string) (*slog.Logger, error) {
	word, err := parseChoice(text, "debug", "info", "warn", "error", "off")
	if err != nil || word == "off" {
		return slog.New(slog.DiscardHandler), err
	}
	var level slog.Level
	err = level.UnmarshalText([]byte(word))
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})), err
}
