package runner

import (
	"debug/dwarf"
	"slices"

	"github.com/tetratelabs/wazero/api"

	"github.com/pihost/pihost/plugins"
)

// sourceMap reads a module's DWARF, if it has any, when a finding first needs it.
type sourceMap struct {
	sections []api.CustomSection
	data     *dwarf.Data
}

func (m *sourceMap) load() {
	named := map[string][]byte{}
	for _, section := range m.sections {
		named[section.Name()] = section.Data()
	}
	m.sections = nil
	data, err := dwarf.New(named[".debug_abbrev"], nil, nil, named[".debug_info"], named[".debug_line"], nil, named[".debug_ranges"], named[".debug_str"])
	if err != nil {
		return
	}
	for name, contents := range named {
		_ = data.AddSection(name, contents) // takes DWARF 5's sections, and ignores others
	}
	m.data = data
}

// frames returns the place of an instruction in function, innermost inlined function first.
func (m *sourceMap) frames(function string, offset uint64) (frames []plugins.Frame) {
	bare := []plugins.Frame{{Function: function}}
	// The module is untrusted, and debug/dwarf is not hardened against it.
	defer func() {
		if recover() != nil {
			frames = bare
		}
	}()
	if m.sections != nil {
		m.load()
	}
	if m.data == nil {
		return bare
	}
	entries := m.data.Reader()
	unit, err := entries.SeekPC(offset)
	if err != nil {
		return bare
	}
	lines, err := m.data.LineReader(unit)
	if err != nil || lines == nil {
		return bare
	}
	// Rows are not in address order across functions, which LineReader.SeekPC assumes.
	var line, next dwarf.LineEntry
	for line.EndSequence = true; ; line = next {
		if lines.Next(&next) != nil {
			return bare
		}
		if !line.EndSequence && line.Address <= offset && offset < next.Address {
			break
		}
	}

	// Each inlined call says where its caller was.
	frames = bare
	for entry, _ := entries.Next(); entry != nil && entry.Tag != dwarf.TagCompileUnit; entry, _ = entries.Next() {
		if entry.Tag != dwarf.TagInlinedSubroutine || !m.covers(entry, offset) {
			continue
		}
		caller := &frames[len(frames)-1]
		file, _ := entry.Val(dwarf.AttrCallFile).(int64)
		number, _ := entry.Val(dwarf.AttrCallLine).(int64)
		if files := lines.Files(); file >= 0 && file < int64(len(files)) && files[file] != nil {
			caller.File, caller.Line = files[file].Name, int(number)
		}
		frames = append(frames, plugins.Frame{Function: m.inlinedName(entry)})
	}
	slices.Reverse(frames)
	frames[0].File, frames[0].Line = line.File.Name, line.Line
	return frames
}

func (m *sourceMap) covers(entry *dwarf.Entry, offset uint64) bool {
	ranges, _ := m.data.Ranges(entry)
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= offset && offset < r[1] })
}

func (m *sourceMap) inlinedName(entry *dwarf.Entry) string {
	if origin, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); ok {
		reader := m.data.Reader()
		reader.Seek(origin)
		if declaration, _ := reader.Next(); declaration != nil {
			if name, ok := declaration.Val(dwarf.AttrName).(string); ok {
				return name
			}
		}
	}
	return "an inlined function"
}
