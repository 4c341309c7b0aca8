package wire

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// declared returns the constants of a type by their numbers. It reads the source, so that no list
// has to be kept up with it.
func declared(t *testing.T, typeName string) map[int]string {
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	names := map[int]string{}
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok {
				continue
			}
			if name, ok := spec.Type.(*ast.Ident); ok && name.Name == typeName && len(spec.Values) == 1 {
				require.IsType(t, &ast.BasicLit{}, spec.Values[0], "%s needs a number of its own", spec.Names[0])
				number, err := strconv.Atoi(spec.Values[0].(*ast.BasicLit).Value)
				require.NoError(t, err)
				require.NotContains(t, names, number)
				names[number] = spec.Names[0].Name
			}
		}
	}
	require.NotEmpty(t, names)
	return names
}

func TestEveryKindHasGoldenBytes(t *testing.T) {
	missing := declared(t, "Kind")
	for _, c := range goldenFrames {
		delete(missing, int(c.frame.Append(nil)[0]))
	}
	require.Empty(t, missing)

	missing = declared(t, "recordKind")
	for _, record := range goldenRecords {
		delete(missing, int(record.kind()))
	}
	require.Empty(t, missing)
}
