package tomlfile

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// line returns the line of the key at path, or of its nearest ancestor in the file.
func (f File) line(path string) int {
	offsets := keyOffsets(f.text)
	for path = "." + strings.ToLower(path); path != ""; path = path[:strings.LastIndexByte(path, '.')] {
		if offset, ok := offsets[path]; ok {
			return 1 + bytes.Count(f.text[:offset], []byte("\n"))
		}
	}
	return 1
}

// offsets maps the path of each key and array element, with a leading dot, to where it starts.
type offsets map[string]uint32

func keyOffsets(text []byte) offsets {
	found := offsets{}
	lengths := map[string]int{} // of each array of tables, so far
	table := ""
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		expression := parser.Expression()
		if expression.Kind == unstable.KeyValue {
			found.addPair(table, expression)
			continue
		}
		table = ""
		for keys := expression.Key(); keys.Next(); {
			table = child(table, keys.Node())
			if keys.IsLast() && expression.Kind == unstable.ArrayTable {
				lengths[table]++
			}
			if n := lengths[table]; n > 0 {
				table += "." + strconv.Itoa(n-1)
			}
			if keys.IsLast() {
				found[table] = keys.Node().Raw.Offset
			}
		}
	}
	return found
}

func child(path string, key *unstable.Node) string {
	return path + "." + strings.ToLower(string(key.Data))
}

func (o offsets) addPair(path string, pair *unstable.Node) {
	for keys := pair.Key(); keys.Next(); {
		path = child(path, keys.Node())
		o[path] = keys.Node().Raw.Offset
	}
	o.addValue(path, pair.Value())
}

func (o offsets) addValue(path string, value *unstable.Node) {
	for i, children := 0, value.Children(); children.Next(); i++ {
		node := children.Node()
		if value.Kind == unstable.InlineTable {
			o.addPair(path, node)
			continue
		}
		element := path + "." + strconv.Itoa(i)
		if node.Raw.Length > 0 {
			o[element] = node.Raw.Offset
		}
		o.addValue(element, node)
	}
}
