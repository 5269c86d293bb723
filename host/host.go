// Package host runs a WebAssembly guest against GPU backends.
//
// The calling program is the supervisor: it runs no guest code. The guest runs
// in a runner process, and each backend in a process of its own. None of them
// outlives [Run], or the program.
package host

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/runner"
	"github.com/pihost/pihost/plugins/mock"
	"github.com/pihost/pihost/plugins/serve"
)

const (
	roleVariable = "PIHOST_ROLE"
	runnerRole   = "runner"
)

var mainCalled bool

// The checker makes garbage at every command, and a collection takes the runner's core.
// Ballast makes those of a small heap rare, and lets a large one grow no faster. Making
// it starts a collection, which a short run is spared.
var ballast []byte //nolint:unused // only its size matters

const ballastDelay = 50 * time.Millisecond

// Main must be called at the top of main, or of TestMain. The runner and the
// mock are the program itself, started again: in those processes Main does
// their work and never returns.
func Main() {
	switch role := os.Getenv(roleVariable); role {
	case runnerRole:
		nameProcess(role)
		runner.Main()
	case standInRole:
		standIn(os.Args[1])
	case Mock:
		nameProcess(role)
		time.AfterFunc(ballastDelay, func() { ballast = make([]byte, 16<<20) })
		serve.Main(mock.New, serve.Access{})
	}
	mainCalled = true
}

// nameProcess makes ps show the role rather than "exe".
func nameProcess(role string) {
	name := []byte("pihost-" + role + "\x00")
	_, _, _ = unix.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0)
}
