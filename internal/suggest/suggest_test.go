package suggest

import (
	"slices"
	"testing"
)

func TestClosest(t *testing.T) {
	candidates := []string{"piQueueFinish", "piQueueFlush", "e2", "e1", "e10"}
	for word, want := range map[string]string{
		"piQueueFinsh": `did you mean "piQueueFinish"?`,
		"PIQUEUEFLUSH": `did you mean "piQueueFlush"?`,
		"finish":       `did you mean "piQueueFinish"?`,
		"e":            `did you mean "e1"?`,
		"malloc":       "none",
	} {
		for range 2 { // the order of the candidates must not matter
			if got := Closest(word, slices.Values(candidates), "none"); got != want {
				t.Errorf("%s gives %s, want %s", word, got, want)
			}
			slices.Reverse(candidates)
		}
	}
}
