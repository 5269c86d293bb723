package runner

import (
	"errors"
	"fmt"

	"github.com/pihost/pihost/internal/confine"
)

// confine leaves the runner only the guest's folders. It comes after the cache
// is written and before the guest's first instruction, so that no guest can
// choose the code of a later run.
//
// Where the kernel cannot confine, the run goes on for the mock's sake: a real backend refuses.
func (job *Job) confine() error {
	if job.Unconfined {
		return nil
	}
	files, calls := confine.Files{}, []string{"userfaultfd"}
	for _, m := range job.Mounts {
		if m.ReadOnly {
			files.Read = append(files.Read, m.Host)
		} else {
			files.Write, calls = append(files.Write, m.Host), []string{"userfaultfd", "utimensat"}
		}
	}
	err := confine.Process(files, calls...)
	switch {
	case !errors.Is(err, confine.ErrUnsupported):
		return err
	case len(job.Mounts) > 0:
		// WASI alone would follow a symbolic link out of a folder.
		return fmt.Errorf("%w; so --dir could not keep the guest inside its folders, and needs --unconfined", err)
	}
	return nil
}
