package launch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestFirstNodeOfAList(t *testing.T) {
	for list, want := range map[string]string{
		"vm": "vm", "a,b": "a", "n[9-10]": "n9", "gpu[08-11,15],login1": "gpu08", "login1,gpu[1-2]": "login1",
		"rack[1-2]-n[007,9].ib": "rack1-n007.ib", "10.0.0.[4-5]": "10.0.0.4",
	} {
		host, err := firstNode(list)
		require.NoError(t, err, list)
		assert.Equal(t, want, host)
	}
	for _, list := range []string{"", ",a", "n[", "n[]", "n]", "n[1", "n[a]", "n[1-]", "n[-1]", "n[1,]", "n[1-2-3]", "n[[1]]", "a b", "a:1", strings.Repeat("n", 256)} {
		_, err := firstNode(list)
		assert.Error(t, err, list)
	}
}

func TestFirstNodeOfAnyListIsTheOneItWasBuiltFrom(t *testing.T) {
	type pattern struct{ text, first string }
	word := rapid.StringMatching(`[a-z][a-z0-9.-]{0,5}`)
	patterns := rapid.Custom(func(t *rapid.T) (p pattern) {
		for range rapid.IntRange(0, 3).Draw(t, "brackets") {
			stem, lowest := word.Draw(t, "stem"), rapid.StringMatching(`[0-9]{1,4}`).Draw(t, "lowest")
			p.text += fmt.Sprintf("%s[%s%s]", stem, lowest, rapid.StringMatching(`(-9999)?(,[0-9]{1,3}(-999)?){0,3}`).Draw(t, "others"))
			p.first += stem + lowest
		}
		if p.text == "" || rapid.Bool().Draw(t, "suffixed") {
			suffix := word.Draw(t, "suffix")
			p.text, p.first = p.text+suffix, p.first+suffix
		}
		return p
	})
	rapid.Check(t, func(t *rapid.T) {
		head := patterns.Draw(t, "head")
		for _, p := range rapid.SliceOfN(patterns, 0, 3).Draw(t, "tail") {
			head.text += "," + p.text
		}
		host, err := firstNode(head.text)
		require.NoError(t, err)
		require.Equal(t, head.first, host)
	})
}

func FuzzSlurmLists(f *testing.F) {
	f.Add("rack[1-2]-n[08-11,15],login1", "4(x2),3", uint8(2))
	f.Fuzz(func(t *testing.T, nodes, tasks string, node uint8) {
		if host, err := firstNode(nodes); err == nil {
			require.Regexp(t, `^[\w.-]{1,255}$`, host)
		}
		if count := tasksOnNode(tasks, int(node)); count > 0 {
			require.Contains(t, tasks, fmt.Sprint(count))
		}
	})
}
