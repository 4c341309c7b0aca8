package plot

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"
)

// A chart's layout, in pixels. Its legend is below, and as long as it needs.
const (
	width                    = 640
	left, right, top, bottom = 72, 608, 56, 316
	legendTop, legendStep    = 378, 20
	legendColumns            = 2
)

// The picture has a background of its own, since a page's theme need not be the one that the browser
// reports. These colours stay apart for the colour-blind, and further lines get dashes.
var (
	colours = [...]string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555555"}
	dashes  = [...]string{"none", "7 4", "2 3"}
)

// SVG draws the charts in one picture, each below the last.
func SVG(charts ...Chart) []byte {
	var body canvas
	height := 0
	for _, c := range charts {
		body.add(`<g transform="translate(0 %d)">`, height)
		body.chart(c)
		body.add(`</g>`)
		height += legendTop + legendStep*((len(c.Lines)+legendColumns-1)/legendColumns)
	}
	var picture canvas
	picture.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13" fill="#1f2328">`, width, height)
	picture.add(`<rect width="100%%" height="100%%" rx="6" fill="#fff"/>`)
	picture.add(`%s</svg>`, body.Bytes())
	return picture.Bytes()
}

type canvas struct{ bytes.Buffer }

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

// text is the only way by which a caller's words get into the picture.
func (c *canvas) text(x, y float64, attributes, words string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" %s>`, x, y, attributes)
	_ = xml.EscapeText(c, []byte(words)) // a buffer does not fail
	c.add(`</text>`)
}

func (c *canvas) chart(chart Chart) {
	const start, middle, end = `text-anchor="start"`, `text-anchor="middle"`, `text-anchor="end"`
	sizes, values := chart.axes()
	x := func(size float64) float64 { return left + (right-left)*sizes.share(size) }
	y := func(value float64) float64 { return bottom - (bottom-top)*values.share(value) }

	c.text(16, 24, `font-size="15" font-weight="bold"`, chart.Title)
	c.text(16, top-13, start, chart.Unit)
	c.text((left+right)/2, bottom+38, middle, "size")
	for _, size := range sizes.ticks() {
		c.add(`<path d="M%.1f %dV%d" stroke="#e1e4e8"/>`, x(size), top, bottom)
		c.text(x(size), bottom+18, middle, FormatSize(int64(size)))
	}
	for _, value := range values.ticks() {
		c.add(`<path d="M%d %.1fH%d" stroke="#e1e4e8"/>`, left, y(value), right)
		c.text(left-8, y(value)+4, end, formatValue(value))
	}
	c.add(`<path d="M%d %dV%dH%d" fill="none" stroke="#8c959f"/>`, left, top, bottom, right)

	for i, line := range chart.Lines {
		colour := colours[i%len(colours)]
		pen := fmt.Sprintf(`fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"`, colour, dashes[i/len(colours)%len(dashes)])
		var corners []string
		for _, p := range line.drawn() {
			corners = append(corners, fmt.Sprintf("%.1f,%.1f", x(float64(p.Size)), y(p.Value)))
			c.add(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, x(float64(p.Size)), y(p.Value), colour)
		}
		c.add(`<polyline points="%s" %s/>`, strings.Join(corners, " "), pen)

		keyX, keyY := left+i%legendColumns*(right-left)/legendColumns, legendTop+i/legendColumns*legendStep
		c.add(`<path d="M%d %dh24" %s/>`, keyX, keyY-4, pen)
		c.text(float64(keyX+32), float64(keyY), start, line.Name)
	}
}
