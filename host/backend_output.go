package host

import (
	"bufio"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
)

// relayLog passes on a backend's stderr, line by line. go-plugin would, but it
// panics on a line of JSON whose @message, @level or @timestamp is not a string.
func relayLog(stderr io.Reader, logger hclog.Logger) {
	const longestLine = 64 << 10
	lines := bufio.NewReaderSize(stderr, longestLine)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		var entry map[string]any
		_ = json.Unmarshal(line, &entry) // any other line is logged as it is
		message, _ := entry["@message"].(string)
		levelName, _ := entry["@level"].(string)
		level := hclog.LevelFromString(levelName)
		if level == hclog.NoLevel || level == hclog.Off {
			logger.Debug(string(line))
			continue
		}
		var pairs []any
		for _, key := range slices.Sorted(maps.Keys(entry)) {
			if !strings.HasPrefix(key, "@") {
				pairs = append(pairs, key, entry[key])
			}
		}
		logger.Log(level, message, pairs...)
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
	// allowance, once set, is charged for all that is written.
	allowance atomic.Pointer[allowance]
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 4 << 10
	if a := t.allowance.Load(); a != nil {
		a.take(len(p))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}

// lines returns the text indented under a heading, or nothing if there is none.
func (t *tail) lines(heading string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(string(t.text))
	if text == "" {
		return ""
	}
	return "\n" + heading + "\n  " + strings.ReplaceAll(text, "\n", "\n  ")
}
