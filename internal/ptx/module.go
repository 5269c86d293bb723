package ptx

import "errors"

// Program is linked, checked code that belongs to no device yet. It is safe for concurrent use.
type Program struct{}

// Compile parses and links sources: an .extern of one resolves to a definition in another. Every
// instruction is checked here. The error is a *[CompileError].
func Compile(options Options, sources ...Source) (*Program, error) {
	return nil, errors.New("the executor is not written yet")
}

// Kernels describes the program's kernels, in the order of their definitions.
func (p *Program) Kernels() []KernelInfo { return nil }

// Load allocates and initialises the program's variables. Each call gives a module with its own.
func (p *Program) Load(allocate Allocator) (*Module, error) { return &Module{}, nil }

// Module is a program with its variables in device memory. It is safe for concurrent use.
type Module struct{}

// Kernel finds a kernel by name.
func (m *Module) Kernel(name string) (*Kernel, bool) { return nil, false }

// Global finds a .global or .const variable by name.
func (m *Module) Global(name string) (Global, bool) { return Global{}, false }

// Kernel is an entry point of a module.
type Kernel struct{ KernelInfo }

// Run executes a launch to its end. The error is a *[Fault], wraps [ErrLaunch], or came from
// [Launch.Poll]. Several launches may run at once.
func (k *Kernel) Run(launch *Launch) (Result, error) { return Result{}, ErrLaunch }
