package config

import (
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/internal/launch"
)

const prefix = "WEFT_"

// Stray is a WEFT_* variable that is neither a setting nor a launcher's. Its value is left out: it may be a secret under a mistyped name.
type Stray struct {
	Name       string `json:"name"`
	Suggestion Name   `json:"suggestion,omitempty"`
}

// Strays lists the environment's. They are no error, since Kubernetes makes such names by itself.
func Strays() (strays []Stray) {
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, prefix) && !Name(name).known() && !slices.Contains(launch.Variables, name) {
			strays = append(strays, Stray{name, nearestName(name)})
		}
	}
	return strays
}

func (n Name) known() bool {
	return slices.ContainsFunc(table, func(def definition) bool { return def.name == n })
}

// key is the setting's name in a file.
func (n Name) key() string { return strings.ToLower(strings.TrimPrefix(string(n), prefix)) }

func nameOf(key string) Name { return Name(prefix + strings.ToUpper(key)) }

func keys() (all []string) {
	for _, def := range table {
		all = append(all, def.name.key())
	}
	return all
}

func nearestName(typed string) Name {
	if key := nearest(Name(strings.ToUpper(typed)).key(), keys()); key != "" {
		return nameOf(key)
	}
	return ""
}

func advise(suggestion string) string {
	if suggestion == "" {
		return `"weft info" lists the settings`
	}
	return "did you mean " + suggestion + "?"
}

// nearest returns the choice that typed is a slip for or a part of, or "" if there is none.
func nearest(typed string, choices []string) string {
	best := slices.MinFunc(choices, func(a, b string) int { return distance(typed, a) - distance(typed, b) })
	if distance(typed, best) <= max(2, len(best)/4) {
		return best
	}
	for _, choice := range choices {
		if len(typed) > 2 && strings.Contains(choice, typed) || strings.HasPrefix(typed, choice) {
			return choice
		}
	}
	return ""
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
