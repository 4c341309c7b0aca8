package main

import (
	"runtime/debug"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		if !sub.Hidden && cmd.Name() != "completion" { // cobra words the help of each shell
			eachCommand(sub, visit)
		}
	}
}

func TestEachCommandsHelpHasExamplesThatParse(t *testing.T) {
	eachCommand(rootCommand(), func(cmd *cobra.Command) {
		help := printed(t, append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		_, examples, _ := strings.Cut(help, "\nExamples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		require.Contains(t, examples, cmd.CommandPath()+" ")
		for line := range strings.Lines(examples) {
			found, args, err := rootCommand().Find(toolArguments(line))
			require.NoError(t, err, line)
			require.NoError(t, found.ParseFlags(args), line)
			require.NoError(t, found.ValidateArgs(found.Flags().Args()), line)
		}
	})
}

// toolArguments returns the words of a shell's line from "weft" to a comment, a redirection or a parenthesis.
func toolArguments(line string) []string {
	_, rest, _ := strings.Cut(line, "weft ")
	if end := strings.IndexAny(rest, "#>&()"); end >= 0 {
		rest = rest[:end]
	}
	return strings.Fields(rest)
}

func TestVersionIsTheOneThatGoRecorded(t *testing.T) {
	require.Regexp(t, `^v1\.2\.3 go\S+ \w+/\w+$`, version(&debug.BuildInfo{Main: debug.Module{Version: "v1.2.3"}}, true))
	require.Regexp(t, `^\(devel\) go`, version(&debug.BuildInfo{}, true))
	require.Regexp(t, `^\(devel\) go`, version(nil, false))
	require.Equal(t, "weft version "+version(debug.ReadBuildInfo())+"\n", succeed(t, tool(t, "", "--version")))
}
