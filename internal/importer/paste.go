package importer

import (
	"html"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	colour = regexp.MustCompile(`(\x1b|\^\[)\[[\d;]*[A-Za-z]`)
	// typography is what browsers, mail and word processors make of spaces and arrows.
	typography = strings.NewReplacer(
		"\u00a0", " ", "\u202f", " ", "\u200b", "", "\ufeff", "",
		"—->", "--->", "—>", "--->", "<—-", "<---", "<—", "<---",
	)
	// joinedCalls starts a line at each UR call, but for an adapter's inner ones.
	joinedCalls = strings.NewReplacer("UR ---> ur", "UR ---> ur", "---> ur", "\n---> ur", "<--- ur", "\n<--- ur")
	// escapes are those of a log inside JSON or Markdown.
	escapes = strings.NewReplacer(
		`\n`, "\n", `\r`, "", `\t`, " ", `\u003c`, "<", `\u003e`, ">",
		`\_`, "_", `\<`, "<", `\>`, ">", `\*`, "*", `\[`, "[", `\]`, "]",
	)
)

// lines yields a log's lines as the runtime wrote them, but for any prefix, with their numbers in the log.
func lines(log string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		// A carriage return alone ends a line too.
		rest := strings.ReplaceAll(strings.ReplaceAll(log, "\r\n", "\n"), "\r", "\n")
		for number := 1; rest != ""; number++ {
			var pasted, line string
			pasted, rest, _ = strings.Cut(rest, "\n")
			for pasted = unpaste(pasted); pasted != ""; {
				if line, pasted, _ = strings.Cut(pasted, "\n"); !yield(number, line) {
					return
				}
			}
		}
	}
}

// unpaste undoes what has happened to a line on its way. The result may be several.
func unpaste(line string) string {
	if strings.Contains(line, "\x1b") || strings.Contains(line, "^[") {
		line = colour.ReplaceAllString(line, "")
	}
	if strings.Contains(line, `\`) {
		line = escapes.Replace(line)
	}
	if line = html.UnescapeString(line); utf8.RuneCountInString(line) < len(line) {
		line = typography.Replace(line)
	}
	line = strings.ReplaceAll(line, "\t", " ")
	// Threads write into each other's lines, and some pages drop the line ends.
	if strings.Count(line, "---") > 1 {
		line = joinedCalls.Replace(line)
	}
	return line
}
