package confine

import (
	"fmt"

	seccomp "github.com/elastic/go-seccomp-bpf"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// Check returns an [ErrUnsupported] if this kernel cannot confine. It restricts nothing.
func Check() error {
	version, err := ll.LandlockGetABIVersion()
	switch {
	case err != nil:
		return fmt.Errorf("%w: Landlock: %w", ErrUnsupported, err)
	case version < oldestLandlock:
		return fmt.Errorf("%w: it has Landlock %d, and pihost needs %d (Linux 6.2)", ErrUnsupported, version, oldestLandlock)
	case !seccomp.Supported():
		return fmt.Errorf("%w: it has no seccomp", ErrUnsupported)
	}
	return nil
}
