package runner

import (
	"github.com/pihost/pihost/internal/control"
	"github.com/pihost/pihost/internal/inject"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/selection"
	"github.com/pihost/pihost/internal/verdict"
	"github.com/pihost/pihost/plugins"
)

// The supervisor sends a Job and then, once the backends are up, a Go, both as
// gob, which keeps arguments that are not UTF-8. The runner sends Messages as
// JSON, which is safe to read from a process that may have been taken over.

// The runner's descriptors after the standard three, in order. One link for each backend follows.
const (
	ControlFile = iota
	PagerFile
	ModuleFile
	MemoryFile
	TableFile
	TraceFile
	RecordFile
	TimelineFile
	MeterFile
	FirstLinkFile
)

// Job is what the runner can start on while the backends do.
type Job struct {
	ModuleSize int
	// TextName, unless empty, is what to call the module, which is then a .pi file that may read those in Folder.
	TextName, Folder string
	Record, Timeline bool
	// CacheDir is for this guest alone, or empty for no cache.
	CacheDir string
	Limits   limits.Limits
	// Budgeted says that the supervisor must be asked for device memory.
	Budgeted    bool
	Unconfined  bool
	Args, Env   []string
	Mounts      []Mount
	Options     plugins.Options
	Filters     selection.Filters
	AspectTable []byte
	Faults      []inject.Fault
	Trace       bool
}

// Mount is a folder that the guest is given.
type Mount struct {
	Host, Guest string
	ReadOnly    bool
}

// Go lets the guest start.
type Go struct{ Backends []control.Started }

// Message has one of its fields set. End is the last.
type Message struct {
	Finding *plugins.Finding `json:",omitempty"`
	// Take asks for device memory from the budget, and is answered with a bool. Return gives some back.
	Take, Return uint64       `json:",omitempty"`
	End          *verdict.End `json:",omitempty"`
}
