package ptx

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

// Kernels describes the program's kernels, in the order of their definitions.
func (p *Program) Kernels() []KernelInfo {
	infos := make([]KernelInfo, len(p.entries))
	for i, e := range p.entries {
		infos[i] = e.KernelInfo
	}
	return infos
}

// Module is a program with its variables in device memory. It is safe for concurrent use.
type Module struct {
	program *Program
	globals []Global // as Program.variables
	byName  map[string]int
	kernels sync.Map // name to *Kernel
}

// Load allocates and initialises the program's variables. Each call gives a module with its own.
func (p *Program) Load(allocate Allocator) (*Module, error) {
	m := &Module{program: p, byName: map[string]int{}}
	storage := make([][]byte, len(p.variables))
	for i, s := range p.variables {
		v := s.variable
		g := Global{Name: s.name, Size: max(v.Size, 1), Align: v.Align, Constant: v.Space == syntax.Const, Managed: v.Managed}
		region, err := allocate(g)
		if err != nil {
			return nil, fmt.Errorf("allocating the variable %s: %w", g.Name, err)
		}
		if uint64(len(region.Bytes)) < g.Size || region.Base%g.Align != 0 {
			return nil, fmt.Errorf("the variable %s needs %d bytes aligned to %d, and got %d at %#x",
				g.Name, g.Size, g.Align, len(region.Bytes), region.Base)
		}
		g.Address, storage[i] = region.Base, region.Bytes
		if _, taken := m.byName[g.Name]; !taken || s.linkage != syntax.Private {
			m.byName[g.Name] = i
		}
		m.globals = append(m.globals, g)
	}
	for i, s := range p.variables {
		copy(storage[i], s.variable.Init)
		for j, reloc := range s.variable.Relocs {
			var value [8]byte
			binary.LittleEndian.PutUint64(value[:], (m.addressOf(s.relocs[j])+reloc.Addend)>>reloc.Shift)
			copy(storage[i][reloc.Offset:], value[:reloc.Size])
		}
	}
	return m, nil
}

// addressOf is the address of a function, or of a .global or .const variable.
func (m *Module) addressOf(s *symbol) uint64 {
	if s.function != nil {
		return codeWindow + uint64(s.function.index)*codeStride
	}
	return m.globals[s.index].Address
}

// Global finds a .global or .const variable by name.
func (m *Module) Global(name string) (Global, bool) {
	if i, ok := m.byName[name]; ok {
		return m.globals[i], true
	}
	return Global{}, false
}

// Kernel is an entry point of a module.
type Kernel struct {
	KernelInfo
	module *Module
	entry  *entry

	bind      sync.Once
	constants map[*function]rows
	workers   sync.Pool
}

// Kernel finds a kernel by name.
func (m *Module) Kernel(name string) (*Kernel, bool) {
	e := m.program.byName[name]
	if e == nil {
		return nil, false
	}
	k, _ := m.kernels.LoadOrStore(name, &Kernel{KernelInfo: e.KernelInfo, module: m, entry: e})
	return k.(*Kernel), true
}

// bindConstants fills the constant bank of each function. The banks belong to the kernel because
// the address of a shared variable does.
func (k *Kernel) bindConstants() {
	k.constants = make(map[*function]rows, len(k.entry.reached))
	for _, f := range k.entry.reached {
		bank := makeRows(f.constantBytes)
		for _, c := range f.constants {
			switch s := c.symbol; {
			case s == nil:
			case s.isDynamic():
				c.value += k.entry.dynamicStart
			case s.function == nil && s.variable.Space == syntax.Shared:
				c.value += k.entry.sharedAt[s]
			default:
				c.value += k.module.addressOf(s)
			}
			bank.fill(c.row, c.value)
		}
		k.constants[f] = bank
	}
}
