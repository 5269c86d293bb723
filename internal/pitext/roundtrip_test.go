package pitext_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// prelude defines one name of each kind, which is that kind's C name.
const prelude = `pi 1
pi_platform = piPlatformsGet()
pi_device = piDevicesGet(pi_platform, GPU)
pi_context = piContextCreate()
pi_queue = piQueueCreate()
pi_program = piProgramCreate("")
pi_kernel = piKernelCreate(pi_program, "k")
pi_event = piEventCreate()
pi_ext_command_buffer = piextCommandBufferCreate()
pi_ext_sync_point = piextCommandBufferFillUSM(pi_ext_command_buffer, null, u8(0), 0)
pi_usm_ptr = buffer(8)
blob = data("blob")
`

type generator struct{ *rand.Rand }

func (g generator) number(t *spec.Type) pitext.Number {
	value := g.Uint64() >> g.IntN(65)
	if t.Enum != nil && g.IntN(4) > 0 {
		value = uint64(t.Enum.Values[g.IntN(len(t.Enum.Values))].Number)
	}
	spare := 64 - 8*t.Size
	if t.Signed {
		return pitext.Number(int64(value<<spare) >> spare)
	}
	return pitext.Number(value << spare >> spare)
}

func (g generator) bytes(n int) []byte {
	raw := make([]byte, n)
	for i := range raw {
		raw[i] = byte(g.Uint32())
	}
	return raw
}

func (g generator) pointer() pitext.Ref {
	return pitext.Ref{Name: "pi_usm_ptr", Offset: int64(g.Uint64()) >> g.IntN(65)}
}

func (g generator) data(named bool) (data pitext.Data) {
	texts := []string{"", "a\n\tb # c\n", "END\nEND\n", "x\r\ny\r\n", "```\n\n", string(g.bytes(9))}
	for range 1 + g.IntN(3) {
		piece := pitext.Piece{Form: pitext.Form(g.IntN(int(pitext.Named) + 1))}
		switch {
		case piece.Form == pitext.Named && named:
			piece.Name = "blob"
		case piece.Form == pitext.File:
			piece.Name = texts[g.IntN(len(texts))]
		case piece.Form == pitext.Zlib:
			piece = pitext.Pack(g.bytes(100))[0]
		case piece.Form == pitext.Pointer:
			piece.Pointers = []pitext.Ref{g.pointer(), {}, {Offset: int64(g.Uint64())}}
		case piece.Form >= pitext.Text:
			piece = pitext.String(texts[g.IntN(len(texts))])[0]
		default:
			piece.Bytes = g.bytes(2 * piece.Form.Width())
			for i := 3; i < len(piece.Bytes) && (piece.Form == pitext.F32 || piece.Form == pitext.F64); i += 4 {
				piece.Bytes[i] &^= 1 // not a NaN, which may come back as hex
			}
		}
		if g.IntN(3) == 0 {
			piece.Repeat = 2 + g.Uint64N(100)
		}
		data = append(data, piece)
	}
	return data
}

func (g generator) element(verb pitext.Verb, p *pitext.Param) pitext.Value {
	switch choice := g.IntN(3); {
	case p.Shape == pitext.IsData, p.Shape == pitext.IsKernelArg && choice == 0:
		return g.data(verb != pitext.Define)
	case p.Shape == pitext.IsKernelArg && choice == 1:
		return pitext.Local(g.Uint64())
	case p.Shape == pitext.IsNumber, choice == 0:
		return g.number(p.Type)
	case p.Shape == pitext.IsHandle:
		return pitext.Ref{Name: p.Type.C}
	}
	return g.pointer()
}

func (g generator) value(verb pitext.Verb, p *pitext.Param) pitext.Value {
	if !p.Many {
		return g.element(verb, p)
	}
	if p.Shape != pitext.IsKernelArg && g.IntN(5) == 0 {
		return pitext.Number(0)
	}
	list := pitext.List{}
	for range g.IntN(4) {
		list = append(list, g.element(verb, p))
	}
	return list
}

func (g generator) statement(verb pitext.Verb, name string) pitext.Statement {
	s := pitext.Statement{Verb: verb, Comment: []string{"", "a # comment"}[g.IntN(2)]}
	for _, p := range verb.Params() {
		switch {
		case !p.Required && g.IntN(2) == 0:
		case p.Mode != spec.Out:
			s.Args = append(s.Args, pitext.Arg{Name: p.Name, Value: g.value(verb, &p)})
		case g.IntN(3) == 0:
			s.Args = append(s.Args, pitext.Arg{Name: p.Name, Value: pitext.Number(0)})
		default:
			s.Outputs = append(s.Outputs, pitext.Arg{Name: p.Name, Value: g.value(verb, s.Output(p.Name))})
		}
	}
	if named := verb.Named(); verb == pitext.Buffer || verb == pitext.Define || named != nil && named.Name != "value" && g.IntN(2) == 0 {
		s.Names = []string{name}
	}
	if _, isCall := verb.Call(); isCall {
		switch g.IntN(4) {
		case 0:
			s.Result = abi.Result(g.number(&spec.Results.Type))
		case 1:
			s.AnyResult = true
		case 2:
			s.Until = len(s.Outputs) > 0
		}
	}
	return s
}

func allVerbs() []pitext.Verb {
	verbs := []pitext.Verb{pitext.Buffer, pitext.Define, pitext.Write, pitext.Expect, pitext.Read}
	for _, call := range spec.Calls {
		if verb, ok := pitext.Lookup(call.Name); ok {
			verbs = append(verbs, verb)
		}
	}
	return verbs
}

func mustParse(t testing.TB, text string) *pitext.Program {
	t.Helper()
	program, err := pitext.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	for i := range program.Statements {
		program.Statements[i].Line = 0
	}
	return program
}

func TestPrintThenParseGivesTheProgramBack(t *testing.T) {
	for seed := range uint64(40) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		for i, verb := range allVerbs() {
			want := mustParse(t, prelude)
			want.Options = []pitext.Option{{Name: "seed", Value: "7"}, {Name: "profile", Value: "a = 1\nb = 2\n"}, {Name: "device", Value: string(g.bytes(3))}}
			want.Statements = append(want.Statements, g.statement(verb, fmt.Sprint("x", i)))
			text := want.Format()
			if got := mustParse(t, string(text)); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d:\n%s\ncame back as\n%s", seed, text, got.Format())
			}
		}
	}
}

func TestPackKeepsBytes(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 0))}
	for range 500 {
		raw := bytes.Repeat(g.bytes(g.IntN(20)), g.IntN(40))
		data := mustParse(t, "pi 1\nx = data("+pitext.Pack(raw).String()+")").Statements[0].Args[0].Value.(pitext.Data)
		if got, err := (pitext.Scope{}).Bytes(data); err != nil || !bytes.Equal(got, raw) {
			t.Fatalf("%x came back from %v as %x, %v", raw, data, got, err)
		}
	}
}
