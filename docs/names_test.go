package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// code is what weft's source declares and says, on any platform, less its tests.
type code struct {
	members map[string]bool // such as "weft.Worker" and "Worker.Dial"
	owners  map[string]bool // the packages and types that have members
	strings strings.Builder
}

func parseCode(t *testing.T) *code {
	c := &code{members: map[string]bool{}, owners: map[string]bool{}}
	require.NoError(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, func(node ast.Node) bool { c.note(file.Name.Name, node); return true })
		}
		return err
	}))
	return c
}

func (c *code) note(pkg string, node ast.Node) {
	switch node := node.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(node.Value) // empty for a number
		c.strings.WriteString(text + "\n")
	case *ast.ValueSpec:
		c.declare(pkg, node.Names...)
	case *ast.FuncDecl:
		owner := pkg
		if node.Recv != nil {
			owner, _, _ = strings.Cut(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"), "[")
		}
		c.declare(owner, node.Name)
	case *ast.TypeSpec:
		c.declare(pkg, node.Name)
		ast.Inspect(node.Type, func(part ast.Node) bool {
			if field, ok := part.(*ast.Field); ok {
				c.declare(node.Name.Name, field.Names...)
			}
			return true
		})
	}
}

func (c *code) declare(owner string, names ...*ast.Ident) {
	// In the manual, a word in lower case is a package or a variable, and never a private type.
	c.owners[owner] = c.owners[owner] || token.IsExported(owner) || offered.MatchString(owner)
	for _, name := range names {
		c.members[owner+"."+name.Name] = true
	}
}

var (
	offered   = regexp.MustCompile(`^(weft|rpc|remote|group|etcd|checkpoint|observe|gpu|transport|config|wire)$`)
	qualified = regexp.MustCompile(`[^.\w](\w+\.[A-Z]\w*)`)
	variable  = regexp.MustCompile(`\b(WEFT_[A-Z_]*[A-Z])\b`)
	firstCell = regexp.MustCompile(`(?m)^\|([^|]*)\|`)
)

func TestNamesAreThoseOfTheCode(t *testing.T) {
	c := parseCode(t)
	said := c.strings.String()
	for _, page := range allPages() {
		text := read(t, page)
		for _, name := range captures(qualified, text) {
			if owner, _, _ := strings.Cut(name, "."); c.owners[owner] {
				assert.True(t, c.members[name], "%s names %s, which is not declared", page, name)
			}
		}
		for _, name := range captures(variable, text) {
			assert.True(t, strings.Contains(said, name), "%s names %s, which nothing reads", page, name)
		}
	}
}

func TestTroubleshootingQuotesRealTexts(t *testing.T) {
	said := parseCode(t).strings.String()
	_, symptoms, found := strings.Cut(prose(t, "troubleshooting.md"), "\n## ")
	require.True(t, found)
	for _, cell := range captures(firstCell, symptoms) {
		for _, text := range captures(quoted, cell) {
			assert.True(t, strings.Contains(said, text), "weft never says %q", text)
		}
	}
}
