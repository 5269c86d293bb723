package importer

import (
	"iter"
	"strconv"
	"strings"
)

// call is one record of a log, with PI's name and parameters where it has them.
type call struct {
	line int
	// logged is its name in the log, and name that of PI's call.
	logged, name string
	isPI         bool
	args         []field
	// out is the handle or pointer that it gave.
	out uint64
	// result is empty if the log ends inside the call.
	result string
	// damage says why its arguments cannot be read.
	damage string
}

type field struct {
	name string
	value
}

// arg returns the first argument of that name, or an empty one.
func (c *call) arg(name string) value {
	for i := range c.args {
		if c.args[i].name == name {
			return c.args[i].value
		}
	}
	return value{}
}

// value is an argument, with what the log shows behind it if it is a pointer.
type value struct {
	text  string
	items []string
}

// address reads a pointer or handle, which Windows prints with no prefix. Anything else is null.
func address(text string) uint64 {
	if text == "" {
		return 0
	}
	n, _ := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(text), "0x"), 16, 64)
	return n
}

func (v value) first() string {
	if len(v.items) == 0 {
		return ""
	}
	return v.items[0]
}

// record is a call whose lines are still coming.
type record interface {
	// add takes the next line, and reports whether more may follow.
	add(line string) bool
	call() call
}

// calls yields the records of a log, and passes over whatever else it holds.
func calls(log string) iter.Seq[call] {
	return func(yield func(call) bool) {
		var open record
		for number, line := range lines(log) {
			name, rest, returns := opening(line)
			if name != "" {
				// Newer UR logs name a call before it, and again with its arguments after it.
				ur, isUR := open.(*urRecord)
				isSameCall := isUR && returns && name == ur.name && !ur.hasFields()
				if open != nil && !isSameCall && !yield(open.call()) {
					return
				}
				if open, line = (&urRecord{line: number, name: name}), rest; name[0] == 'p' {
					open = &piRecord{line: number, name: name}
				}
			}
			if open != nil && !open.add(line) {
				if !yield(open.call()) {
					return
				}
				open = nil
			}
		}
		if open != nil {
			yield(open.call())
		}
	}
}

// opening finds the start of a record, after any prefix that a CI system or a mail has put before it.
func opening(line string) (name, rest string, returns bool) {
	before, rest, found := strings.Cut(line, "--->")
	if !found {
		before, rest, returns = strings.Cut(line, "<---")
	}
	// An adapter traces its own inner calls in the same way.
	if before = strings.TrimSpace(before); strings.HasSuffix(before, "UR") || strings.HasSuffix(before, "ZE") {
		return "", "", false
	}
	rest = strings.TrimLeft(rest, " ")
	name = word(rest)
	const longestName = 80
	if len(name) < 3 || len(name) > longestName || strings.Contains(name, "_") || !strings.HasPrefix(name, "pi") && !strings.HasPrefix(name, "ur") {
		return "", "", false
	}
	return name, rest[len(name):], returns
}

// word returns the letters, digits and underscores that text starts with.
func word(text string) string {
	for i := range len(text) {
		if c := text[i]; c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return text[:i]
		}
	}
	return text
}

func cutLast(text, separator string) (before, after string, found bool) {
	if i := strings.LastIndex(text, separator); i >= 0 {
		return text[:i], text[i+len(separator):], true
	}
	return text, "", false
}
