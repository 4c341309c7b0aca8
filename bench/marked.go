package main

import (
	"fmt"
	"os"
	"strings"
)

// A page's text between these two comments is bench's, and the rest its authors'.
const openingMark, closingMark = "<!-- bench: %s -->\n", "<!-- end -->"

// rewriteMarked changes the named part of a page.
func rewriteMarked(path, name string, change func(old string) string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	opening := fmt.Sprintf(openingMark, name)
	before, rest, _ := strings.Cut(string(page), opening)
	old, after, closed := strings.Cut(rest, closingMark)
	if !closed || strings.Contains(old, "<!--") {
		return fmt.Errorf("%s lacks the lines %q and %q", path, strings.TrimSpace(opening), closingMark)
	}
	// Markdown needs the blank lines, or the table and the comments run together.
	changed := before + opening + "\n" + strings.TrimSpace(change(strings.TrimSpace(old))) + "\n\n" + closingMark + after
	if changed == string(page) {
		return nil
	}
	return writeForAll(path, []byte(changed))
}

func writeForAll(path string, content []byte) error {
	return os.WriteFile(path, content, 0o644) //nolint:gosec // the manual is public
}

// withRow returns a table that has the new row, and the old one's other rows, in the order of titles.
func withRow(old, header string, titles []string, title string, cells []string) string {
	lines := map[string]string{}
	for line := range strings.Lines(old) {
		first, _, _ := strings.Cut(strings.TrimPrefix(line, "|"), "|")
		lines[strings.TrimSpace(first)] = strings.TrimSpace(line) + "\n"
	}
	lines[title] = tableLine(append([]string{title}, cells...)...)
	var table strings.Builder
	table.WriteString(header)
	for _, t := range titles {
		table.WriteString(lines[t])
	}
	return table.String()
}
