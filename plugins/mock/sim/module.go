package sim

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

type module struct {
	*ptx.Module
	owner        *context
	kernels      []string
	variables    []*mapping
	functions    map[string]driver.Function
	maxRegisters int
}

type function struct {
	kernel           *ptx.Kernel
	module           *module
	maxDynamicShared int
}

// maxThreads is the most threads in a block. Registers do not bound it, since
// only the real compiler knows how many a kernel takes.
func (f *function) maxThreads() int {
	most := f.module.owner.Attributes[driver.AttrMaxThreadsPerBlock]
	if declared := f.kernel.MaxThreads.Count(); declared > 0 && declared < uint64(most) {
		return int(declared)
	}
	return most
}

const loadCall = "cuModuleLoadDataEx"

// ModuleLoad implements [driver.Modules].
func (d *Driver) ModuleLoad(ctx driver.Context, images [][]byte, options driver.JITOptions) (driver.Module, string, error) {
	c, err := d.enter(loadCall, ctx)
	if err != nil {
		return 0, "", err
	}
	program, result, err := c.compile(images)
	if err != nil {
		return 0, err.Error(), &driver.Error{Call: loadCall, Result: result}
	}
	m := &module{owner: c, functions: map[string]driver.Function{}, maxRegisters: int(options.MaxRegisters)}
	for _, kernel := range program.Kernels() {
		m.kernels = append(m.kernels, kernel.Name)
	}
	m.Module, err = program.Load(func(global ptx.Global) (ptx.Region, error) {
		variable := &mapping{kind: variableMemory, owner: c, name: Variable(global.Name), onDevice: !global.Managed}
		if _, err := d.allocate(loadCall, variable, max(global.Size, 1), global.Align); err != nil {
			return ptx.Region{}, err
		}
		m.variables = append(m.variables, variable)
		return ptx.Region{Base: uint64(variable.base), Bytes: variable.bytes}, nil
	})
	if err != nil {
		d.unload(m)
		refusal, ok := errors.AsType[*driver.Error](err)
		if !ok {
			refusal = &driver.Error{Call: loadCall, Result: driver.ErrInvalidPTX}
		}
		return 0, err.Error(), refusal
	}
	return d.modules.add(m), "", nil
}

// compile returns a program, or the driver's result and the compiler's complaint.
func (c *context) compile(images [][]byte) (*ptx.Program, driver.Result, error) {
	sources := make([]ptx.Source, len(images))
	for i, image := range images {
		if bytes.HasPrefix(image, []byte(driver.CubinMagic)) || bytes.HasPrefix(image, []byte(driver.FatbinMagic)) {
			return nil, driver.ErrNoBinaryForGPU, errors.New("the image is a cubin or fatbin, and the mock runs only PTX")
		}
		if !bytes.Contains(image, []byte(".version")) {
			return nil, driver.ErrInvalidImage, errors.New("the image is not PTX: it has no .version directive")
		}
		if sources[i].Text = image; len(images) > 1 {
			sources[i].Name = fmt.Sprintf("image %d", i)
		}
	}
	capability := 10*c.Attributes[driver.AttrComputeCapabilityMajor] + c.Attributes[driver.AttrComputeCapabilityMinor]
	program, err := ptx.Compile(ptx.Options{Capability: capability}, sources...)
	if refusal, ok := errors.AsType[*ptx.CompileError](err); ok && refusal.Kind == ptx.BadVersion {
		return nil, driver.ErrUnsupportedPTXVersion, err
	} else if err != nil {
		return nil, driver.ErrInvalidPTX, err
	}
	for _, kernel := range program.Kernels() {
		if most := c.Attributes[driver.AttrMaxSharedMemoryPerBlock]; kernel.SharedBytes > most {
			return nil, driver.ErrInvalidPTX, fmt.Errorf("kernel %s declares %d bytes of shared memory, and the limit is %d", kernel.Name, kernel.SharedBytes, most)
		}
	}
	return program, driver.Success, nil
}

func (d *Driver) unload(m *module) {
	for _, variable := range m.variables {
		d.release(variable)
	}
	for _, handle := range m.functions {
		d.functions.remove(handle)
	}
}

// lookUp enters a context and finds an object.
func lookUp[H ~uint64, T any](d *Driver, call string, ctx driver.Context, table handles[H, T], handle H) (*T, error) {
	if _, err := d.enter(call, ctx); err != nil {
		return nil, err
	}
	object := table.get(handle)
	if object == nil {
		return nil, badHandle(call, handle)
	}
	return object, nil
}

func badHandle[H ~uint64](call string, handle H) error {
	return refuse(call, driver.ErrInvalidHandle, "the context has no %T %d", handle, handle)
}

// ModuleUnload implements [driver.Modules].
func (d *Driver) ModuleUnload(ctx driver.Context, handle driver.Module) error {
	m, err := lookUp(d, "cuModuleUnload", ctx, d.modules, handle)
	if err == nil {
		d.unload(m)
		d.modules.remove(handle)
	}
	return err
}

// ModuleFunctionNames implements [driver.Modules].
func (d *Driver) ModuleFunctionNames(ctx driver.Context, handle driver.Module) ([]string, error) {
	m, err := lookUp(d, "cuModuleEnumerateFunctions", ctx, d.modules, handle)
	if err != nil {
		return nil, err
	}
	return m.kernels, nil
}

// ModuleGetFunction implements [driver.Modules].
func (d *Driver) ModuleGetFunction(ctx driver.Context, handle driver.Module, name string) (driver.Function, error) {
	const call = "cuModuleGetFunction"
	m, err := lookUp(d, call, ctx, d.modules, handle)
	if err != nil {
		return 0, err
	}
	if m.functions[name] == 0 {
		kernel, found := m.Kernel(name)
		if !found {
			return 0, &driver.Error{Call: call, Result: driver.ErrNotFound}
		}
		room := m.owner.Attributes[driver.AttrMaxSharedMemoryPerBlock] - kernel.SharedBytes
		m.functions[name] = d.functions.add(&function{kernel: kernel, module: m, maxDynamicShared: room})
	}
	return m.functions[name], nil
}

// ModuleGetGlobal implements [driver.Modules].
func (d *Driver) ModuleGetGlobal(ctx driver.Context, handle driver.Module, name string) (driver.Ptr, uint64, error) {
	const call = "cuModuleGetGlobal"
	m, err := lookUp(d, call, ctx, d.modules, handle)
	if err != nil {
		return 0, 0, err
	}
	global, found := m.Global(name)
	if !found {
		return 0, 0, &driver.Error{Call: call, Result: driver.ErrNotFound}
	}
	return driver.Ptr(global.Address), global.Size, nil
}

// FuncGetParams implements [driver.Modules].
func (d *Driver) FuncGetParams(ctx driver.Context, handle driver.Function) ([]driver.Param, error) {
	f, err := lookUp(d, "cuFuncGetParamInfo", ctx, d.functions, handle)
	if err != nil {
		return nil, err
	}
	var params []driver.Param
	for _, param := range f.kernel.Params {
		params = append(params, driver.Param{Offset: uint32(param.Offset), Size: uint32(param.Size)})
	}
	return params, nil
}

// FuncGetAttribute implements [driver.Modules].
func (d *Driver) FuncGetAttribute(ctx driver.Context, handle driver.Function, attribute driver.FuncAttribute) (int, error) {
	const call = "cuFuncGetAttribute"
	f, err := lookUp(d, call, ctx, d.functions, handle)
	if err != nil {
		return 0, err
	}
	switch attribute {
	case driver.FuncMaxThreadsPerBlock:
		return f.maxThreads(), nil
	case driver.FuncSharedSizeBytes:
		return f.kernel.SharedBytes, nil
	case driver.FuncLocalSizeBytes:
		return f.kernel.LocalBytes, nil
	case driver.FuncNumRegs:
		if limit := f.module.maxRegisters; limit > 0 {
			return min(f.kernel.Registers, limit), nil
		}
		return f.kernel.Registers, nil
	case driver.FuncMaxDynamicSharedSizeBytes:
		return f.maxDynamicShared, nil
	}
	return 0, refuse(call, driver.ErrInvalidValue, "attribute %d is not simulated", attribute)
}

// FuncSetAttribute implements [driver.Modules].
func (d *Driver) FuncSetAttribute(ctx driver.Context, handle driver.Function, attribute driver.FuncAttribute, value int) error {
	const call = "cuFuncSetAttribute"
	f, err := lookUp(d, call, ctx, d.functions, handle)
	if err != nil {
		return err
	}
	if attribute != driver.FuncMaxDynamicSharedSizeBytes {
		return refuse(call, driver.ErrInvalidValue, "attribute %d cannot be set", attribute)
	}
	limits := f.module.owner.Attributes
	room := max(limits[driver.AttrMaxSharedMemoryPerBlock], limits[driver.AttrMaxSharedMemoryPerBlockOptin]) - f.kernel.SharedBytes
	if value < 0 || value > room {
		return refuse(call, driver.ErrInvalidValue, "the kernel has room for %d bytes of dynamic shared memory, not %d", room, value)
	}
	f.maxDynamicShared = value
	return nil
}
