package runner

import (
	"context"
	"fmt"
	"os"

	"github.com/tetratelabs/wazero/sys"

	"github.com/pihost/pihost/internal/replay"
	"github.com/pihost/pihost/internal/session"
	"github.com/pihost/pihost/plugins"
)

type textProgram struct {
	*replay.File
	runner *runner
}

func (t textProgram) stack(site plugins.SiteID) []plugins.Frame { return t.Stack(site) }

func (t textProgram) run(_ context.Context, s *session.Session, memory []byte, _ bool) error {
	failed, err := t.Run(s, memory, func(line string) { fmt.Fprintln(os.Stdout, line) })
	if failed == nil {
		return err
	}
	t.runner.report(t, *failed)
	return sys.NewExitError(1)
}
