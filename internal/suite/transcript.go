package suite

import (
	"bytes"
	"fmt"
	"slices"
)

// keptOutput is how many of a run's last bytes of output a report shows.
const keptOutput = 32 << 10

// transcript takes all that a run prints. It keeps only the end, and looks for
// the wanted texts as the rest goes by.
type transcript struct {
	tail    []byte
	dropped int
	missing []string
}

func newTranscript(wanted []string) *transcript { return &transcript{missing: slices.Clone(wanted)} }

func (t *transcript) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, keptOutput) {
		if t.tail = append(t.tail, chunk...); len(t.tail) >= 2*keptOutput {
			t.searchAndTrim()
		}
	}
	return len(p), nil
}

// searchAndTrim misses nothing, since no wanted text is longer than what it keeps.
func (t *transcript) searchAndTrim() {
	t.missing = slices.DeleteFunc(t.missing, func(text string) bool { return bytes.Contains(t.tail, []byte(text)) })
	excess := max(0, len(t.tail)-keptOutput)
	t.dropped += excess
	t.tail = slices.Delete(t.tail, 0, excess)
}

// end returns the output, and the wanted texts that it lacked.
func (t *transcript) end() (output string, missing []string) {
	t.searchAndTrim()
	if t.dropped > 0 {
		output = fmt.Sprintf("[%d bytes left out]\n", t.dropped)
	}
	return output + string(t.tail), t.missing
}
