package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/session"
	"github.com/pihost/pihost/internal/verdict"
	"github.com/pihost/pihost/plugins"
)

// run returns nil or a [*sys.ExitError] if the guest exits.
func (g *guest) run(ctx context.Context, s *session.Session, memory []byte, withSites bool) error {
	if err := g.provideCalls(ctx, s, withSites); err != nil {
		return err
	}
	ctx = experimental.WithMemoryAllocator(ctx, linearMemory{memory, s})
	instance, err := g.runtime.InstantiateModule(ctx, g.module, g.moduleConfig())
	// Instantiation runs the module's start section, which can trap too.
	if err != nil && !strings.Contains(err.Error(), "wasm stack trace") && !isEnding(err) {
		return fmt.Errorf("the guest cannot be linked: %w", err)
	}
	if err == nil {
		_, err = instance.ExportedFunction(entryPoint).Call(ctx)
	}
	if err == nil || isEnding(err) {
		return err
	}
	return &verdict.End{Verdict: verdict.Trapped, Message: "the guest trapped: " + strings.TrimPrefix(err.Error(), "wasm error: ")}
}

func (g *guest) stack(site plugins.SiteID) []plugins.Frame { return g.sites.stack(site) }

func isEnding(err error) bool {
	_, exited := errors.AsType[*sys.ExitError](err)
	_, ended := session.Ending(err)
	return exited || ended
}

func (g *guest) provideCalls(ctx context.Context, s *session.Session, withSites bool) error {
	if len(g.calls) == 0 {
		return nil
	}
	builder, sites := g.runtime.NewHostModuleBuilder(abi.Module), g.sites
	for _, call := range g.calls {
		builder.NewFunctionBuilder().WithGoFunction(api.GoFunc(func(_ context.Context, stack []uint64) {
			site := sites.current
			sites.current = 0
			stack[0] = api.EncodeI32(int32(s.Call(call, site, stack)))
		}), paramTypes(call), resultTypes).Export(call.String())
	}
	if withSites {
		ctx = experimental.WithFunctionListenerFactory(ctx, sites)
	}
	_, err := builder.Instantiate(ctx)
	return err
}

func (g *guest) moduleConfig() wazero.ModuleConfig {
	files := wazero.NewFSConfig()
	for _, m := range g.job.Mounts {
		if m.ReadOnly {
			files = files.WithReadOnlyDirMount(m.Host, m.Guest)
		} else {
			files = files.WithDirMount(m.Host, m.Guest)
		}
	}
	config := wazero.NewModuleConfig().WithName("guest").WithStartFunctions().WithArgs(g.job.Args...).WithFSConfig(files).
		WithStdin(os.Stdin).WithStdout(appendOnly(os.Stdout)).WithStderr(appendOnly(os.Stderr)).
		WithSysWalltime().WithSysNanotime().WithSysNanosleep().WithOsyield(runtime.Gosched).WithRandSource(rand.Reader)
	for _, pair := range g.job.Env {
		key, value, _ := strings.Cut(pair, "=")
		config = config.WithEnv(key, value)
	}
	return config
}

// linearMemory gives wazero the shared file's mapping, which never moves.
type linearMemory struct {
	all     []byte
	session *session.Session
}

func (m linearMemory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

func (m linearMemory) Reallocate(size uint64) []byte {
	m.session.Grow(size)
	return m.all[:size]
}

// Free keeps the memory: commands may still use it.
func (linearMemory) Free() {}
