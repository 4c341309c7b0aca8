package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/inspect"
	"github.com/weft/weft/observe"
)

type inspectReport struct {
	PID     int                `json:"pid"`
	Workers []inspect.Snapshot `json:"workers"`
}

func (r inspectReport) text() (string, error) {
	var text strings.Builder
	for n, snapshot := range r.Workers {
		var stats weft.Stats
		if err := json.Unmarshal(snapshot.Stats, &stats); err != nil {
			return "", fmt.Errorf("process %d: worker %d: %w", r.PID, snapshot.Worker, err)
		}
		if n > 0 {
			text.WriteString("\n")
		}
		fmt.Fprintf(&text, "== Process %d, worker %d ==\n", r.PID, snapshot.Worker)
		if snapshot.Version > inspect.Version {
			text.WriteString("It runs a later release of weft, so --json may show more.\n")
		}
		if err := observe.WriteText(&text, stats); err != nil {
			return "", err
		}
	}
	return text.String(), nil
}

// printJSON also escapes what the encoder lets through to a terminal: C1 and bidi controls.
func (r inspectReport) printJSON(w io.Writer, indented bool) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	if indented {
		encoder = jsonEncoder(&encoded)
	}
	if err := encoder.Encode(r); err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for _, c := range encoded.String() {
		if unicode.IsPrint(c) || c == '\n' {
			_, _ = out.WriteRune(c) // Flush reports it
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return out.Flush()
}
