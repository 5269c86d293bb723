package cuda

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
	"github.com/pihost/pihost/plugins/cuda/internal/ptxscan"
)

const (
	// offsetSuffix names a kernel's twin that takes a global offset, as three u32 after its other parameters.
	offsetSuffix = "_with_offset"
	offsetSize   = 12
)

type program struct {
	device *device
	module driver.Module
	// scanned has what the PTX says of each kernel. It has nothing for binary images.
	scanned map[string]ptxscan.Kernel
	// kernels has those that were asked for, which every later kernel object shares.
	kernels map[string]*kernel
	// prints is set if a kernel may call printf.
	prints bool
}

type kernel struct {
	info  plugins.KernelInfo
	plain function
	// withOffset is nil if the kernel has no twin.
	withOffset *function
}

// function is one entry point.
type function struct {
	program *program
	handle  driver.Function
	name    string
	prints  bool
	// paramSize is the size of the guest's parameters, and offsetAt where a global offset goes, or -1.
	paramSize, offsetAt int
	bound               *ptxscan.Bound
	// staticLocal bytes of local memory are its own, and a launch may add up to localLimit.
	staticLocal, localLimit uint32
}

// BuildProgram implements [plugins.Backend].
func (b *Backend) BuildProgram(request plugins.Program) (plugins.ProgramInfo, error) {
	d := b.devices[request.Device]
	options, err := parseOptions(request.Options)
	if err != nil {
		return plugins.ProgramInfo{}, err
	}
	p := &program{device: d, scanned: map[string]ptxscan.Kernel{}, kernels: map[string]*kernel{}}
	// Reading the PTX takes about as long as loading a module that the driver has cached.
	var scanning sync.WaitGroup
	scanning.Go(func() { p.scan(request.Images) })
	defer scanning.Wait()
	var log string
	if p.module, log, err = b.driver.ModuleLoad(d.ctx, request.Images, options); err != nil {
		if isSticky(err) || errors.Is(err, driver.ErrOutOfMemory) {
			return plugins.ProgramInfo{}, coded(err)
		}
		return plugins.ProgramInfo{Log: log}, abi.Errorf(abi.ErrBuildProgramFailure, "%s", strings.TrimSpace(err.Error()+"\n"+log))
	}
	names, err := b.driver.ModuleFunctionNames(d.ctx, p.module)
	if err != nil {
		b.releaseProgram(p)
		return plugins.ProgramInfo{}, coded(err)
	}
	b.programs[request.ID] = p
	// Loading a module can wait for running kernels, so do it before there are any.
	b.startChaining(d)
	return plugins.ProgramInfo{Kernels: withoutTwins(names), Log: log}, nil
}

func (p *program) scan(images [][]byte) {
	for _, image := range images {
		// A fat binary may be compressed.
		fat := bytes.HasPrefix(image, []byte(driver.FatbinMagic))
		p.prints = p.prints || fat || bytes.Contains(image, []byte("vprintf"))
		if !fat && !bytes.HasPrefix(image, []byte(driver.CubinMagic)) {
			ptxscan.Scan(slices.Clone(image), p.scanned)
		}
	}
}

// parseOptions takes the one build option that means something to the PTX compiler.
func parseOptions(text string) (options driver.JITOptions, err error) {
	words := strings.Fields(strings.ReplaceAll(text, "=", " "))
	for i, word := range words {
		if strings.TrimLeft(word, "-") != "maxrregcount" {
			continue
		}
		value := strings.Join(words[i+1:min(i+2, len(words))], "")
		count, err := strconv.ParseUint(value, 10, 16)
		if err != nil {
			return options, abi.Errorf(abi.ErrInvalidBuildOptions, "%s needs a number of registers, not %q", word, value)
		}
		options.MaxRegisters = uint32(count)
	}
	return options, nil
}

// withoutTwins sorts kernel names, since the driver's order is arbitrary.
func withoutTwins(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		base, isTwin := strings.CutSuffix(name, offsetSuffix)
		_, hasBase := slices.BinarySearch(names, base)
		return isTwin && hasBase
	})
}

func (b *Backend) releaseProgram(p *program) {
	d := p.device
	b.discard(d, 0, func() error {
		// Graphs still name the module's kernels.
		for _, s := range slices.Concat(d.idle, b.active) {
			s.dropGraphs(func(graphShape) bool { return true })
		}
		return b.driver.ModuleUnload(d.ctx, p.module)
	})
}

// FindGlobal implements [plugins.GlobalFinder].
func (b *Backend) FindGlobal(id plugins.ObjectID, name string) (plugins.Global, error) {
	p := b.programs[id]
	ptr, size, err := b.driver.ModuleGetGlobal(p.device.ctx, p.module, name)
	if isMissing(err) {
		return plugins.Global{}, abi.Errorf(abi.ErrInvalidValue, "the program has no global variable %q: %v", name, err)
	}
	return plugins.Global{Address: abi.USMPtr(ptr), Size: size}, coded(err)
}

// isMissing covers the empty name too, which the driver calls invalid.
func isMissing(err error) bool {
	return errors.Is(err, driver.ErrNotFound) || errors.Is(err, driver.ErrInvalidValue)
}

// CreateKernel implements [plugins.Backend].
func (b *Backend) CreateKernel(request plugins.Kernel) (plugins.KernelInfo, error) {
	p := b.programs[request.Program]
	k := p.kernels[request.Name]
	if k == nil {
		var err error
		if k, err = p.loadKernel(request.Name); err != nil {
			return plugins.KernelInfo{}, err
		}
		p.kernels[request.Name] = k
	}
	b.kernels[request.ID] = k
	return k.info, nil
}

func (p *program) loadKernel(name string) (*kernel, error) {
	plain, info, err := p.function(name)
	if isMissing(err) {
		return nil, abi.Errorf(abi.ErrInvalidKernelName, "the program has no kernel %q: %v", name, err)
	}
	if err != nil {
		return nil, coded(err)
	}
	k := &kernel{info: info, plain: plain}
	twin, twinInfo, err := p.function(name + offsetSuffix)
	if err != nil && !isMissing(err) {
		return nil, coded(err)
	}
	if n := len(info.Params); len(twinInfo.Params) == n+1 && twinInfo.Params[n].Size == offsetSize && slices.Equal(twinInfo.Params[:n], info.Params) {
		twin.paramSize, twin.offsetAt = plain.paramSize, int(twinInfo.Params[n].Offset)
		k.withOffset = &twin
		k.info.TakesOffset = true
		k.info.MaxGroupSize = min(info.MaxGroupSize, twinInfo.MaxGroupSize)
	}
	return k, nil
}

func (p *program) function(name string) (f function, info plugins.KernelInfo, err error) {
	d := p.device
	f = function{program: p, name: name, offsetAt: -1}
	if f.handle, err = d.driver.ModuleGetFunction(d.ctx, p.module, name); err != nil {
		return f, info, err
	}
	params, err := d.driver.FuncGetParams(d.ctx, f.handle)
	q := firstError{err}
	get := func(attribute driver.FuncAttribute) uint32 {
		return uint32(q.number(d.driver.FuncGetAttribute(d.ctx, f.handle, attribute)))
	}
	scanned := p.scanned[name]
	info = plugins.KernelInfo{
		MaxGroupSize:  get(driver.FuncMaxThreadsPerBlock),
		RequiredGroup: scanned.RequiredGroup,
		LocalBytes:    get(driver.FuncSharedSizeBytes),
		PrivateBytes:  get(driver.FuncLocalSizeBytes),
		Registers:     get(driver.FuncNumRegs),
	}
	for _, param := range params {
		info.Params = append(info.Params, plugins.Param(param))
		f.paramSize = int(param.Offset + param.Size)
	}
	f.prints = p.prints && !scanned.Leaf
	f.staticLocal = info.LocalBytes
	f.localLimit = d.defaultLocal - min(d.defaultLocal, f.staticLocal)
	f.bound = scanned.Bound(params)
	return f, info, q.err
}

// functionFor picks the entry point of a launch, and lets it have the local memory that it needs.
func (b *Backend) functionFor(cmd *plugins.Command) (*function, error) {
	k := b.kernels[cmd.Kernel]
	f := &k.plain
	if cmd.Offset != [3]uint32{} {
		f = k.withOffset
	}
	if cmd.LocalBytes > f.localLimit {
		d := f.program.device
		most := max(cmd.LocalBytes, d.maxLocal-f.staticLocal)
		if err := b.driver.FuncSetAttribute(d.ctx, f.handle, driver.FuncMaxDynamicSharedSizeBytes, int(most)); err != nil {
			return f, err
		}
		f.localLimit = most
	}
	return f, nil
}

// work bounds the instructions of a launch, for each multiprocessor and for each
// thread. Where there is no bound, the first is more than maxShortWork.
func (f *function) work(cmd *plugins.Command) (work uint64, steps int) {
	// Fewer threads than this finish no sooner.
	const warp, minThreads = 32, maxShortWork / ptxscan.MaxSteps
	steps, found := f.bound.Steps(cmd.Grid, cmd.Group, cmd.Data)
	groups := uint64(cmd.Grid[0]) * uint64(cmd.Grid[1]) * uint64(cmd.Grid[2])
	if !found || groups > maxShortWork {
		return maxShortWork + 1, steps
	}
	items := max(warp, uint64(cmd.Group[0])*uint64(cmd.Group[1])*uint64(cmd.Group[2]))
	return uint64(max(steps, 8)) * max(minThreads, groups*items/uint64(f.program.device.multiprocessors)), steps
}

// encode adds a launch to a batch.
func (f *function) encode(batch *driver.Batch, cmd *plugins.Command) {
	start := len(batch.Params)
	batch.Params = append(batch.Params, cmd.Data[:f.paramSize]...)
	if f.offsetAt >= 0 {
		batch.Params = append(batch.Params, make([]byte, f.offsetAt-f.paramSize)...)
		for _, offset := range cmd.Offset {
			batch.Params = binary.LittleEndian.AppendUint32(batch.Params, offset)
		}
	}
	batch.Ops = append(batch.Ops, driver.Op{
		Kind: driver.OpLaunch, Command: uint64(cmd.ID), Function: f.handle,
		Grid: cmd.Grid, Block: cmd.Group, SharedBytes: cmd.LocalBytes,
		ParamOffset: uint32(start), ParamSize: uint32(len(batch.Params) - start),
	})
}
