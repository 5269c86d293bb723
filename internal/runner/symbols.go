package runner

import (
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// readable gives a Rust or C++ symbol as its source spells it.
func readable(symbol string) string {
	// The guest chooses its symbols, and a short one can stand for a huge name.
	const longestSymbol, log2LongestName = 1024, 8
	if len(symbol) > longestSymbol {
		return symbol
	}
	return demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(log2LongestName))
}

// inRustLibrary reports a file of the Rust SDK, or of Rust's standard library.
func inRustLibrary(file string) bool {
	folders := []string{"/sdk/src/", "/guests/rust/src/", "/library/core/src/", "/library/alloc/src/", "/library/std/src/"}
	return strings.HasSuffix(file, ".rs") && slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains(file, folder) })
}
