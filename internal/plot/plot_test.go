package plot

import (
	"encoding/xml"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

type parsed struct {
	Texts []string `xml:"g>text"`
	Lines []struct {
		Points string `xml:"points,attr"`
	} `xml:"g>polyline"`
}

func draw(t *testing.T, charts ...Chart) (picture parsed) {
	t.Helper()
	svg := SVG(charts...)
	require.NotRegexp(t, "NaN|Inf", string(svg))
	require.NoError(t, xml.Unmarshal(svg, &picture))
	return picture
}

func TestWordsStayText(t *testing.T) {
	const words = `</text><b a="1">&amp; 100%d ]]>`
	picture := draw(t, Chart{Title: words + "1", Unit: words + "2", Lines: []Line{{Name: words + "3"}, {Name: "a\x00\xff"}}})
	require.Subset(t, picture.Texts, []string{words + "1", words + "2", words + "3", "a\uFFFD\uFFFD"})
}

func TestBothAxesAreLogarithmic(t *testing.T) {
	picture := draw(t, Chart{Lines: []Line{{Points: []Point{{4096, 1000}, {1, 0.1}, {64, 10}}}}})
	require.Equal(t, "72.0,316.0 340.0,186.0 608.0,56.0", picture.Lines[0].Points)
	require.Subset(t, picture.Texts, []string{"1 B", "4 KiB", "0.1", "1000"})
}

func TestPointsWithoutAPlaceAreLeftOut(t *testing.T) {
	points := []Point{{0, 1}, {8, 0}, {8, -1}, {8, math.NaN()}, {8, math.Inf(1)}, {8, 1}}
	picture := draw(t, Chart{Lines: []Line{{Points: points}}}, Chart{})
	require.Equal(t, "72.0,316.0", picture.Lines[0].Points)
}
