package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	fenced      = regexp.MustCompile("(?ms)^```.*?^```")
	quoted      = regexp.MustCompile("`([^`]+)`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// prose returns a page without its blocks of code.
func prose(t *testing.T, page string) string { return fenced.ReplaceAllString(read(t, page), "") }

// manual lists the pages in this folder.
func manual() []string {
	pages, _ := filepath.Glob("*.md") // the pattern is valid
	return pages
}

func allPages() []string { return append(manual(), "../README.md", "../CONTRIBUTING.md") }

// captures returns the first group of each match.
func captures(pattern *regexp.Regexp, text string) (all []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

func anchors(t *testing.T, page string) (all []string) {
	for _, title := range captures(heading, prose(t, page)) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range allPages() {
		for _, target := range captures(link, quoted.ReplaceAllString(prose(t, page), "")) {
			if strings.Contains(target, "://") {
				continue
			}
			path := page
			file, anchor, anchored := strings.Cut(target, "#")
			if file != "" {
				path = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(path); assert.NoError(t, err, page) && anchored {
				assert.Contains(t, anchors(t, path), anchor, "%s links to %s", page, target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	targets := captures(link, prose(t, "../README.md"))
	for _, page := range manual() {
		assert.Contains(t, targets, "docs/"+page)
	}
}
