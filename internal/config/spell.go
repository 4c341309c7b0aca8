package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

var (
	paths    = []Name{SocketDir, SecretFile, TLSCert, TLSKey, TLSCA, TLSClientCA}
	verbatim = append([]Name{Secret, TLSServerName}, paths...) // as a number, 0x10 would become 16
	perLane  = []Name{Bandwidth, Overhead}
	lists    = append([]Name{Transports, NetDevices, ProgressCPUs, Advertise, RailBinding}, perLane...)
)

// spell turns a file's value into its variable's text. Its errors never quote the value.
func spell(name Name, value any, folder string) (string, error) {
	if _, isString := value.(string); !isString && slices.Contains(verbatim, name) {
		return "", errors.New("give one string, in quotes")
	}
	switch value := value.(type) {
	case []any:
		if !slices.Contains(lists, name) {
			return "", errors.New("give one value, not an array")
		}
		items, err := spellEach(value)
		return strings.Join(items, ","), err
	case map[string]any:
		if !slices.Contains(perLane, name) {
			return "", errors.New("give a value, not a table")
		}
		return spellTable(value)
	}
	text, err := spellOne(value)
	if text != "" && slices.Contains(paths, name) && !filepath.IsAbs(text) {
		text = filepath.Join(folder, text)
	}
	return text, err
}

func spellOne(value any) (string, error) {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value), nil
	case int64, bool:
		return fmt.Sprint(value), nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	default:
		return "", errors.New("give a string, a number or a boolean")
	}
}

func spellEach(values []any) (items []string, err error) {
	for _, value := range values {
		item, err := spellOne(value)
		if err != nil {
			return nil, err
		}
		if item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

func spellTable(values map[string]any) (string, error) {
	var items []string
	for _, lane := range slices.Sorted(maps.Keys(values)) {
		item, err := spellOne(values[lane])
		if err != nil {
			return "", err
		}
		if item != "" {
			items = append(items, lane+"="+item)
		}
	}
	return strings.Join(items, ","), nil
}
