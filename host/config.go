package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/pihost/pihost/internal/aspects"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/internal/inject"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/runner"
	"github.com/pihost/pihost/internal/selection"
	"github.com/pihost/pihost/plugins"
)

// The backends that come with pihost.
const (
	Mock = "mock" // built in
	CUDA = "cuda"
)

// Config describes a run. Only Backends is required.
type Config struct {
	// Backends are names or, if they hold a slash, paths. A name other than
	// [Mock] means the program pihost-backend-NAME, beside this program, in
	// PIHOST_BACKEND_PATH or on PATH. "@sha256:HEX" after one pins its program,
	// and each ",KEY=VALUE" after that is a setting. A path may be the socket of a
	// backend that was started with --listen.
	Backends []string
	// Fallback stands in for a backend that is not installed or finds no
	// driver. A driver that is there and fails is an error all the same.
	Fallback string
	// Options go to every backend. Reverting a fix implies Sync.
	plugins.Options
	Filters Filters
	// AspectTable replaces the built-in table of compile-time aspects.
	AspectTable []byte
	// Inject lists faults such as "abort@piextUSMEnqueueMemAdvise".
	Inject []string

	// Args are the guest's, its own name first.
	Args []string
	// Env holds the guest's variables as KEY=VALUE.
	Env  []string
	Dirs []Dir
	// Folder holds the files that a .pi file may refer to. If it is empty, there are none.
	Folder string
	// A nil stream is empty or discarded. An [*os.File] is handed over as it is.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Trace gets a line for each of the guest's calls.
	Trace io.Writer
	// Record gets the run as a .pi file, and Timeline its commands as a trace
	// for Perfetto, once it has ended with any verdict but [NotRun].
	Record, Timeline io.Writer
	// Report gets each finding and warning as it is made.
	Report func(plugins.Finding)
	// Logger gets the logs of go-plugin and the backends.
	Logger hclog.Logger

	Limits Limits
	// Budget, if not nil, is device memory that this run shares with others.
	Budget *Budget
	// Pool, if not nil, supplies backends that are already started.
	Pool *Pool
	// Unconfined leaves the run's processes all of the user's rights. It is for
	// a guest that you trust, on a kernel that cannot confine.
	Unconfined bool

	// CacheDir holds compiled guests and kernels. The default is pihost in the
	// user's cache folder, and [NoCache] turns the cache off.
	CacheDir string
	// CacheLimit is the cache's size, 512 MiB by default.
	CacheLimit Bytes
}

// NoCache is a value for [Config.CacheDir].
const NoCache = "off"

// Limits bound what a run may use.
type Limits = limits.Limits

// Bytes is a size.
type Bytes = limits.Bytes

// Filters narrow the devices that a guest sees.
type Filters = selection.Filters

// Dir is a folder that the guest may use. It has the same path there, with the
// guest's current folder standing for the host's.
type Dir struct {
	Path     string
	ReadOnly bool
}

// maxBackends is far above any use, and keeps descriptor lists short.
const maxBackends = 16

var noLogger = hclog.NewNullLogger()

// settle checks what concerns the machine, and fills in defaults.
func (c *Config) settle() error {
	if !mainCalled {
		return errors.New("host.Main has not been called at the top of main")
	}
	if len(c.Backends) == 0 || len(c.Backends) > maxBackends {
		return fmt.Errorf("a run takes 1 to %d backends, not %d", maxBackends, len(c.Backends))
	}
	for _, name := range c.Reverted {
		if !slices.ContainsFunc(fix.All, func(f fix.Fix) bool { return f.Name == name }) {
			return fmt.Errorf("there is no fix named %q: `pihost fixes` lists them", name)
		}
		c.Sync = true
	}
	if !slices.Contains([]plugins.SharedMode{plugins.SharedDefault, plugins.SharedPlain, plugins.SharedManaged}, c.Shared) {
		return fmt.Errorf("shared memory is %q or %q, not %q", plugins.SharedPlain, plugins.SharedManaged, c.Shared)
	}
	if c.AspectTable != nil {
		if _, err := aspects.LoadTable(c.AspectTable, c.Reverted); err != nil {
			return fmt.Errorf("the aspect table: %w", err)
		}
	}
	if c.Logger == nil {
		c.Logger = noLogger
	}
	c.Limits, c.CacheLimit = c.Limits.WithDefaults(), cmp.Or(c.CacheLimit, 512<<20)
	if slices.ContainsFunc(c.Backends, isListening) {
		c.Limits.Silence = debuggerPatience
	}
	c.Sync = c.Sync || c.Raw
	c.PinnedLimit = uint64(c.Limits.PinnedMemory)
	return c.Filters.Check()
}

// job checks what concerns the guest.
func (c *Config) job(moduleSize int) (runner.Job, error) {
	job := runner.Job{
		ModuleSize: moduleSize, Args: c.Args, Limits: c.Limits, Budgeted: c.Budget != nil, Unconfined: c.Unconfined,
		Options: c.Options, Filters: c.Filters, AspectTable: c.AspectTable, Trace: c.Trace != nil,
	}
	job.Options.Profile = nil
	job.Folder, job.Record, job.Timeline = c.Folder, c.Record != nil, c.Timeline != nil
	for _, text := range c.Inject {
		fault, err := inject.Parse(text)
		if err != nil {
			return job, err
		}
		job.Faults = append(job.Faults, fault)
	}
	for _, dir := range c.Dirs {
		mount, err := dir.mount()
		if err != nil {
			return job, fmt.Errorf("cannot give the guest a folder: %w", err)
		}
		job.Mounts = append(job.Mounts, mount)
	}
	if slices.ContainsFunc(c.Dirs, func(d Dir) bool { return filepath.IsLocal(d.Path) }) {
		job.Env = []string{"PWD=/"} // or Go would start in the first folder
	}
	for _, pair := range c.Env {
		if strings.IndexByte(pair, '=') < 1 {
			return job, fmt.Errorf("the variable %q is not KEY=VALUE", pair)
		}
		job.Env = append(job.Env, pair)
	}
	return job, nil
}

func (d Dir) mount() (runner.Mount, error) {
	info, err := os.Stat(d.Path)
	if err != nil {
		return runner.Mount{}, err
	}
	if !info.IsDir() {
		return runner.Mount{}, fmt.Errorf("%s is not a folder", d.Path)
	}
	path, err := filepath.Abs(d.Path)
	mount := runner.Mount{Host: path, Guest: path, ReadOnly: d.ReadOnly}
	if filepath.IsLocal(d.Path) {
		mount.Guest = filepath.Join("/", d.Path)
	}
	return mount, err
}
