package config

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestManualHasEachSettingAsTheTableDefinesIt(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	require.NoError(t, err)
	for _, def := range table {
		assert.Contains(t, string(manual), fmt.Sprintf("| `%s` | %s | %s |", def.name, def.preset, def.help))
	}
}
