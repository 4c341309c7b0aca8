// Package config defines, parses and documents weft's settings.
package config

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/guard"
)

// Settings are the parsed values that one worker runs with.
type Settings struct {
	Transports                        Selection
	NetDevices                        Selection
	PeerTimeout                       time.Duration
	Insecure                          bool
	Pinned                            bool
	ProgressCPUs                      []int
	SocketDir                         string
	ShmCopy                           ShmCopy
	RecvBytesLimit                    int
	MaxSpaces                         int
	MaxLanes                          int
	MaxEndpoints, MaxHandshakes       int
	MaxUnmatched, MaxUnmatchedPerPeer int
	MaxMemory                         int
	Guard                             guard.Guard
	Advertise                         []string // hosts, each with or without a port
	PortRange                         Ports
	// The cost model's overrides. An eager limit of cost.Auto, and any other of 0, is none.
	EagerLocal, EagerRemote int
	FragmentSize            int
	Bandwidth               PerLane[int]
	Overhead                PerLane[time.Duration]
	Log                     *slog.Logger

	// Values lists every setting as it was given, in the table's order.
	Values []Value
}

// Value is one setting's text and where it came from.
type Value struct {
	Name   Name   `json:"name"`
	Text   string `json:"value"`
	Source string `json:"source"`
	Help   string `json:"help"`
}

// Options holds settings given in code, spelled as their variables would be.
type Options map[Name]string

// Load parses every setting. An option beats the environment, and blank text means unset.
func Load(options Options) (Settings, error) {
	for name := range options {
		if !slices.ContainsFunc(table, func(def definition) bool { return def.name == name }) {
			return Settings{}, fmt.Errorf("weft: there is no setting %q", name)
		}
	}
	var settings Settings
	for _, def := range table {
		value := def.lookUp(options)
		if err := def.parse(&settings, value.Text); err != nil {
			return Settings{}, fmt.Errorf("weft: %s=%q (%s): %w", def.name, value.Text, value.Source, err)
		}
		if def.name == Secret && value.Text != "" {
			value.Text = "(hidden)"
		}
		settings.Values = append(settings.Values, value)
	}
	return settings, settings.checkGuard()
}

func (d definition) lookUp(options Options) Value {
	value := Value{Name: d.name, Text: d.preset, Source: "default", Help: d.help}
	if text := strings.TrimSpace(os.Getenv(string(d.name))); text != "" {
		value.Text, value.Source = text, "environment"
	}
	if text := strings.TrimSpace(options[d.name]); text != "" {
		value.Text, value.Source = text, "option"
	}
	return value
}
