package replay

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/plain"
)

// answer returns the bytes that the call just made left in an output.
func (m *machine) answer(s *pitext.Statement, p *pitext.Param) []byte {
	f, declared := &m.frame, s.Verb.Param(p.Name)
	at, count := f.args[p.Index], uint64(1)
	if at == 0 {
		return nil
	}
	if p.Count != "" {
		count = f.get(p.Count)
		for _, name := range []string{"size_ret", "num_" + p.Name} {
			if actual := s.Output(name); actual != nil && f.args[actual.Index] != 0 {
				count = min(count, m.heap.load(f.args[actual.Index], actual.Type.Size))
			}
		}
	}
	return m.heap.bytes(at, count*uint64(declared.Type.Size))
}

// bind gives a call's names their values.
func (m *machine) bind(s *pitext.Statement, succeeded bool) {
	if len(s.Names) == 0 {
		return
	}
	p, f := s.Output(s.Verb.Named().Name), &m.frame
	var values []byte
	if succeeded {
		values = m.answer(s, p)
	}
	for _, name := range s.Names {
		b := &binding{}
		if len(values) >= p.Type.Size {
			b.value, values = pitext.Word(values[:p.Type.Size]), values[p.Type.Size:]
		}
		if p.Shape == pitext.IsPointer && p.Name == "value" {
			// The answer of a query is memory that has a name already.
			if asked, ok := s.Arg("ptr").(pitext.Ref); ok && m.names[asked.Name].value == b.value {
				b = m.names[asked.Name]
			}
		} else if p.Shape == pitext.IsPointer && b.value != 0 {
			b.context, b.device, b.size = f.get("context"), f.get("device"), f.get("size")
			if pitch := f.get("pitch"); pitch != 0 {
				b.size = m.heap.load(pitch, 8) * f.get("height")
			}
			b.view, _ = m.ask(4, spec.USMGetView, b.context, b.value)
		}
		m.names[name] = b
	}
}

func (m *machine) checkOutputs(s *pitext.Statement) error {
	for _, output := range s.Outputs {
		p := s.Output(output.Name)
		got := m.answer(s, p)
		if p.Type.Class == spec.Text {
			got, _, _ = bytes.Cut(got, []byte{0})
		} else if !p.Many && p.Shape != pitext.IsData {
			got = got[:min(len(got), p.Type.Size)]
		}
		want, err := m.expected(p, output.Value)
		if err != nil {
			return err
		}
		if !bytes.Equal(got, want) {
			return fail(WrongOutput, "%v gave %s=%s, not %s", s.Verb, p.Name,
				plain.Abridged(pitext.FormatValue(p, pitext.Decode(p, got, m.nameOf)), shown), plain.Abridged(pitext.FormatValue(p, output.Value), shown))
		}
	}
	return nil
}

// expected returns the bytes that an output should hold.
func (m *machine) expected(p *pitext.Param, value pitext.Value) ([]byte, error) {
	at, length, err := m.input(p, value)
	switch _, isList := value.(pitext.List); {
	case err != nil:
		return nil, err
	case isList:
		return m.heap.bytes(at, length*uint64(p.Type.Size)), nil
	case p.Many || p.Shape == pitext.IsData:
		return m.heap.bytes(at, length), nil
	}
	m.heap.store(m.heap.answer, p.Type.Size, at)
	return m.heap.bytes(m.heap.answer, uint64(p.Type.Size)), nil
}

// nameOf finds a name for a handle or pointer in a message.
func (m *machine) nameOf(value uint64) pitext.Value {
	names := slices.Collect(maps.Keys(m.names))
	names = slices.DeleteFunc(names, func(name string) bool {
		b := m.names[name]
		return value == 0 || b.value != value && (value < uint64(abi.FirstUSMPtr) || value-b.value >= b.size)
	})
	if len(names) == 0 {
		return pitext.Number(value)
	}
	name := slices.MinFunc(names, strings.Compare)
	return pitext.Ref{Name: name, Offset: int64(value - m.names[name].value)}
}
