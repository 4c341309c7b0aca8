package config

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const manualPage = "../../docs/settings.md"

var update = flag.Bool("update", false, "rewrite the table of docs/settings.md")

func TestManualIsGeneratedFromTheTable(t *testing.T) {
	var rows strings.Builder
	rows.WriteString("| Setting | Default | Meaning |\n|---|---|---|\n")
	for _, def := range table {
		fmt.Fprintf(&rows, "| `%s` | %s | %s |\n", def.name, def.preset, def.help)
	}
	manual, err := os.ReadFile(manualPage)
	require.NoError(t, err)
	old := regexp.MustCompile(`(?m)^\| Setting \|.*\n(\|.*\n)*`).FindString(string(manual))
	require.NotEmpty(t, old, "the page has no table of settings")
	if *update {
		require.NoError(t, os.WriteFile(manualPage, []byte(strings.Replace(string(manual), old, rows.String(), 1)), 0o600))
		return
	}
	require.Equal(t, rows.String(), old, "run go generate ./internal/config")
}
