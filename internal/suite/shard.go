package suite

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Shard is one of Count parts of a matrix. The zero value is all of it.
//
// CI systems count from 1 and Kubernetes from 0, so shard Count is shard 0:
// either way, Count jobs run every test once.
type Shard struct{ Index, Count int }

// Set reads I/N, as a flag's value.
func (s *Shard) Set(text string) error {
	indexText, countText, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(indexText))
	count, countErr := strconv.Atoi(strings.TrimSpace(countText))
	if indexErr != nil || countErr != nil || count < 1 || index < 0 || index > count {
		return errors.New("a shard is I/N, with I from 1 to N or from 0 to N-1")
	}
	*s = Shard{index, count}
	return nil
}

func (s *Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type names the value in a flag's help.
func (*Shard) Type() string { return "I/N" }

// holds reports whether the nth cell, counted from 1, is in the shard.
func (s *Shard) holds(n int) bool { return s.Count == 0 || n%s.Count == s.Index%s.Count }
