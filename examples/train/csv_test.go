package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFilesAsPeopleSaveThemGiveTheSameRows(t *testing.T) {
	for _, text := range []string{
		"1,2.5\n-3,400\n",
		"size,price\n1,2.5\n-3,400",
		"\uFEFF1,2.5\r\n-3,400\r\n",
		"\uFEFF\"size; m\",\"price, net\"\r\n\"1\",\"2.5\"\r\n\"-3\", \"4e2\"\r\n",
		"\n# made today\n size , price \n 1 , 2.5 \n  \n-3,\t+400\n,\n\n",
		"size;price, net\n1;2.5\n-3;400\n;\n",
		"Flats\rsize,price,\rm,EUR,\r1,2.5,\r-3,400,\r",
		"size\tprice\n1\t2.5\n-3\t400\n",
	} {
		rows, err := readCSV(strings.NewReader(text))
		require.NoError(t, err, "%q", text)
		require.Equal(t, [][]float64{{1, 2.5}, {-3, 400}}, rows, "%q", text)
	}
}

func TestBadFileIsRefusedByLineAndColumn(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "no rows",
		"a,b\n":                   "no rows",
		"1\n2\n":                  "line 1, column 2: a row needs an input and a target",
		"1,x\n1,2\n":              `line 1, column 2: "x" is not a number`,
		"a,b\n\n1,2\n3,\n":        `line 4, column 2: "" is not a number`,
		"1\t2\t3\n4\t\t6\n":       `line 2, column 2: "" is not a number`,
		"1,2\n#DIV/0!,2\n":        `line 2, column 1: "#DIV/0!"`,
		"1,2\nNaN,2\n":            `line 2, column 1: "NaN"`,
		"1,2\n1,1e300\n":          `line 2, column 2: "1e300"`,
		"a;b\n1,5;2\n":            `line 2, column 1: "1,5" is not a number such as -1234.5`,
		"1,5;2,5\n3,5;4,5\n":      `line 1, column 1: "1,5"`,
		"a,b,c\n1,2,\n":           `line 2, column 3: ""`,
		"1,2\n3,4,5\n":            "line 2, column 3: it has 3 columns, and the first row has 2",
		"1,2\n3,4\"\n":            "line 2, column 4",
		"\xff\xfe1\x00,\x002\x00": "UTF-16",
	} {
		_, err := readCSV(strings.NewReader(text))
		require.ErrorContains(t, err, want, "%q", text)
	}
}

func TestConstantColumnDoesNoHarm(t *testing.T) {
	require.Equal(t, [][]float32{{0, -1}, {0, 1}}, standardise([][]float64{{0.1, 10}, {0.1, 30}}))
}
