package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/pihost/pihost/internal/aspects"
	"github.com/pihost/pihost/internal/cachedir"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/internal/limits"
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
	// Options go to every backend. Reverting a fix implies Sync. Leave Ahead,
	// PinnedLimit, Index and Settings, which the host fills in.
	plugins.Options
	// Filters are not taken from the environment.
	Filters Filters
	// AspectTable replaces the built-in table of compile-time aspects.
	AspectTable []byte
	// Inject lists faults such as "abort@piextUSMEnqueueMemAdvise".
	Inject []string

	// Args are the guest's, its own name first.
	Args []string
	// Env holds the guest's variables as KEY=VALUE.
	Env []string
	// Dirs are the only files that the guest can reach.
	Dirs []Dir
	// Folder holds the files that a .pi file may refer to. If it is empty, there are none.
	Folder string
	// A nil stream is empty or discarded. An [*os.File] is handed over as it is.
	// If any other fails, the verdict is [NotRun]. [Run] waits for each Write to return.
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

	// Limits may be left zero.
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
const NoCache = cachedir.Off

// Filters narrow the devices that a guest sees. Its fields are strings, which are not set if blank:
//
//	Device                in the grammar of ONEAPI_DEVICE_SELECTOR; it overrides the others
//	OneAPIDeviceSelector  the value of ONEAPI_DEVICE_SELECTOR
//	SYCLDeviceFilter      the value of SYCL_DEVICE_FILTER; setting both variables is an error
type Filters = selection.Filters

// Dir is a folder that the guest may use. It has the same path there, with the
// guest's current folder standing for the host's. A path that leads out of the
// current folder is made absolute.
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
		if !slices.Contains(fix.Names(), name) {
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
	if c.Limits.Silence < 0 {
		return fmt.Errorf("--%s is %v, which is negative", limits.SilenceFlag, c.Limits.Silence)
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
