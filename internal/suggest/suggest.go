// Package suggest finds the word that someone meant to type.
package suggest

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest is how much of a word is compared, which bounds the work for each candidate.
const longest = 64

func fold(word string) string { return strings.ToLower(word[:min(len(word), longest)]) }

// Closest asks whether the candidate most like word was meant. If none is near, it returns the fallback.
func Closest(word string, candidates iter.Seq[string], fallback string) string {
	typed := fold(word)
	// An edit costs 2, so that a candidate which holds the whole word ranks between one edit and two.
	const edit, holdsWord = 2, 3
	best, least := "", edit*(len(typed)/3+1)+1
	for candidate := range candidates {
		distance := edit * levenshtein.ComputeDistance(typed, fold(candidate))
		if len(typed) > 3 && strings.Contains(fold(candidate), typed) {
			distance = min(distance, holdsWord)
		}
		if cmp.Or(distance-least, len(candidate)-len(best), strings.Compare(candidate, best)) < 0 {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return fallback
	}
	return fmt.Sprintf("did you mean %.60q?", best)
}
