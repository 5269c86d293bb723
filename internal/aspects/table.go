package aspects

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/internal/tomlfile"
)

const tableFormat = 1

var (
	//go:embed table.toml
	currentTable []byte
	//go:embed table-reverted.toml
	revertedTable []byte
)

// Table holds what a compiler assumes of each architecture.
type Table struct{ claims map[string]abi.Aspects }

// LoadTable reads a table. With nil text it returns the built-in one, which
// depends on whether [fix.USMAspects] is reverted.
func LoadTable(text []byte, reverted []string) (Table, error) {
	if text == nil {
		text = currentTable
		if slices.Contains(reverted, fix.USMAspects) {
			text = revertedTable
		}
	}
	var content struct {
		tomlfile.Header
		Target []struct{ Architectures, Aspects []string }
	}
	file, err := tomlfile.Decode(text, tableFormat, &content)
	if err != nil {
		return Table{}, err
	}
	table := Table{map[string]abi.Aspects{}}
	for t, target := range content.Target {
		path := fmt.Sprintf("target.%d", t)
		set, err := Parse(file, path+".aspects", target.Aspects)
		if err != nil {
			return Table{}, err
		}
		if len(target.Architectures) == 0 {
			return Table{}, file.Errorf(path, "the target has no architectures")
		}
		for a, architecture := range target.Architectures {
			if table.Lists(architecture) {
				return Table{}, file.Errorf(fmt.Sprintf("%s.architectures.%d", path, a), "%q is listed twice", architecture)
			}
			table.claims[key(architecture)] = set
		}
	}
	return table, nil
}

// Parse reads the list of aspect names that a file has at path.
func Parse(file tomlfile.File, path string, names []string) (abi.Aspects, error) {
	known := Names(^abi.Aspects(0))
	var set abi.Aspects
	for i, name := range names {
		name, err := file.Choice(fmt.Sprintf("%s.%d", path, i), name, known...)
		if err != nil {
			return 0, err
		}
		set |= All[slices.Index(known, name)]
	}
	return set, nil
}

// Claims returns the aspects listed for an architecture, or none if it is not listed.
func (t Table) Claims(architecture string) abi.Aspects { return t.claims[key(architecture)] }

// Lists reports whether the table has an entry for an architecture.
func (t Table) Lists(architecture string) bool {
	_, ok := t.claims[key(architecture)]
	return ok
}

func key(architecture string) string { return strings.ToLower(strings.TrimSpace(architecture)) }
