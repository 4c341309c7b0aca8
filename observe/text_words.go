package observe

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft"
)

// escaped spells out, as Go would, whatever could act on a terminal or is no UTF-8.
func escaped(text string) string {
	var safe strings.Builder
	for len(text) > 0 {
		r, n := utf8.DecodeRuneInString(text)
		if unicode.IsPrint(r) && r != utf8.RuneError {
			safe.WriteRune(r)
		} else {
			quoted := strconv.QuoteToASCII(text[:n])
			safe.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[n:]
	}
	return safe.String()
}

// shortened keeps one long name from pushing all other columns out of sight.
func shortened(text string) string {
	const most = 200
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s...", most, text)
}

func tagText(tag weft.Tag) string { return fmt.Sprintf("%d (%#[1]x)", uint64(tag)) }

func matchText(tag, mask weft.Tag) string {
	switch mask {
	case 0:
		return "any"
	case math.MaxUint64:
		return tagText(tag)
	}
	return fmt.Sprintf("%s under mask %#x", tagText(tag&mask), uint64(mask))
}

func peerText(endpoint uint64, peer string) string {
	if endpoint == 0 {
		return "any peer"
	}
	return fmt.Sprintf("#%d %s", endpoint, peer)
}

func size[N int | uint64 | float64](bytes N) string {
	value, units := float64(bytes), "KMGTPE"
	if value < 1024 {
		return fmt.Sprintf("%.0f B", value)
	}
	for value /= 1024; value >= 1024 && len(units) > 1; value /= 1024 {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", value, units[0])
}

func countText(c weft.Count) string { return fmt.Sprintf("%d (%s)", c.Messages, size(c.Bytes)) }

func counted[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
