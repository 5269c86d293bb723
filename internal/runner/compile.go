package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/mirror"
)

const entryPoint = "_start"

// guest is a compiled module.
type guest struct {
	job     *Job
	runtime wazero.Runtime
	module  wazero.CompiledModule
	// calls are those that it imports.
	calls []spec.CallID
	sites *sites
}

func compile(ctx context.Context, binary []byte, job *Job, views *mirror.Views) (*guest, error) {
	// At 65536 pages wazero's memory size wraps to zero.
	const mostPages = 65535
	config := wazero.NewRuntimeConfigCompiler().WithMemoryLimitPages(mostPages).WithCustomSections(true)
	ctx = experimental.WithCompilationWorkers(ctx, runtime.NumCPU())
	g := &guest{job: job}
	compileWith := func(config wazero.RuntimeConfig) (err error) {
		g.runtime = wazero.NewRuntimeWithConfig(ctx, config)
		g.module, err = g.runtime.CompileModule(ctx, binary)
		return err
	}
	// A cache that is damaged or cannot be written must not stop the run.
	cached := false
	if job.CacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(job.CacheDir)
		if cached = err == nil && compileWith(config.WithCompilationCache(cache)) == nil; !cached {
			versions, _ := os.ReadDir(job.CacheDir)
			for _, version := range versions {
				_ = os.RemoveAll(filepath.Join(job.CacheDir, version.Name()))
			}
		}
	}
	if !cached {
		if err := compileWith(config); err != nil {
			return nil, fmt.Errorf("the guest is not a valid WebAssembly module: %w", err)
		}
	}
	if err := g.checkLinks(); err != nil {
		return nil, err
	}
	g.sites = newSites(g.module.CustomSections())
	_, err := views.InstantiateWASI(ctx, g.runtime, experimental.FunctionListenerFactoryFunc(keepStreamsBlocking))
	return g, err
}

// checkLinks explains what wazero would only refuse.
func (g *guest) checkLinks() error {
	for _, function := range g.module.ImportedFunctions() {
		module, name, _ := function.Import()
		call, known := spec.Lookup(name)
		switch {
		case module == wasi_snapshot_preview1.ModuleName:
		case module != abi.Module && strings.HasPrefix(module, "pihost_pi_"):
			return fmt.Errorf("the guest was built for the ABI %q, and this pihost has %q", module, abi.Module)
		case module != abi.Module:
			return fmt.Errorf("the guest imports %q from %q, and pihost provides only %s and %s", name, module, abi.Module, wasi_snapshot_preview1.ModuleName)
		case !known:
			return fmt.Errorf("the guest imports %q, which this pihost's %s does not have", name, abi.Module)
		case !slices.Equal(function.ParamTypes(), paramTypes(call)) || !slices.Equal(function.ResultTypes(), resultTypes):
			return fmt.Errorf("the guest imports %s as %s, and it is %s", name,
				signature(function.ParamTypes(), function.ResultTypes()), signature(paramTypes(call), resultTypes))
		case !slices.Contains(g.calls, call):
			g.calls = append(g.calls, call)
		}
	}
	if start := g.module.ExportedFunctions()[entryPoint]; start == nil || len(start.ParamTypes()) > 0 {
		return errors.New("the guest exports no _start(): build it as a WASI command")
	}
	return nil
}

var resultTypes = []api.ValueType{api.ValueTypeI32}

func paramTypes(call spec.CallID) []api.ValueType {
	params := spec.Calls[call].Params
	types := make([]api.ValueType, len(params))
	for i := range params {
		if types[i] = api.ValueTypeI32; params[i].Wide() {
			types[i] = api.ValueTypeI64
		}
	}
	return types
}

func signature(params, results []api.ValueType) string {
	list := func(types []api.ValueType) string {
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = api.ValueTypeName(t)
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	return list(params) + " -> " + list(results)
}
