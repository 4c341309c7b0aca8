package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/inspect"
)

// The file must never change: it is what programs that were built with the first release say.
func TestInspectReadsEveryFieldOfTheFirstVersion(t *testing.T) {
	file, err := os.ReadFile("testdata/snapshot_v1.json")
	require.NoError(t, err)
	var snapshot inspect.Snapshot
	require.NoError(t, json.Unmarshal(file, &snapshot))
	strict := json.NewDecoder(bytes.NewReader(snapshot.Stats))
	strict.DisallowUnknownFields()
	require.NoError(t, strict.Decode(new(weft.Stats)))

	text, err := inspectReport{7, []inspect.Snapshot{snapshot}}.text()
	require.NoError(t, err)
	require.Regexp(t, `(?s)worker 1 ==.*\(12s\) +42 \(0x2a\).*43 \(0x2b\).*44 \(0x2c\).*credit`, text)
}

func TestInspectShowsWhatItKnowsOfALaterVersion(t *testing.T) {
	report := inspectReport{7, []inspect.Snapshot{{Version: inspect.Version + 1, Worker: 1, Stats: []byte(`{"Novelty":[1],"Stalls":3}`)}}}
	text, err := report.text()
	require.NoError(t, err)
	require.Contains(t, text, "later release")
	require.Contains(t, text, "3 stalls")

	var encoded strings.Builder
	require.NoError(t, report.printJSON(&encoded, false))
	require.Contains(t, encoded.String(), `"Novelty":[1]`)
}
