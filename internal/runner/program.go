package runner

import (
	"context"

	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/replay"
	"github.com/pihost/pihost/internal/session"
	"github.com/pihost/pihost/plugins"
)

// program is a compiled module or a parsed .pi file.
type program interface {
	// run returns nil or a [*sys.ExitError] if the program exits.
	run(ctx context.Context, s *session.Session, memory []byte, withSites bool) error
	stack(plugins.SiteID) []plugins.Frame
}

// load reads all the files that the program needs.
func (r *runner) load(ctx context.Context, binary []byte, views *mirror.Views) (program, error) {
	if r.job.TextName == "" {
		return compile(ctx, binary, &r.job, views)
	}
	file, err := replay.Load(r.job.TextName, binary, r.job.Folder)
	return textProgram{file, r}, err
}

// report passes a finding to the supervisor, with the program's own places for its calls.
func (r *runner) report(p program, f plugins.Finding) {
	if r.job.TextName != "" && f.Kind == "leak" {
		return // a .pi file need not tidy up
	}
	for i := range f.Calls {
		f.Calls[i].Stack = p.stack(f.Calls[i].Site)
	}
	r.send(Message{Finding: &f})
}
