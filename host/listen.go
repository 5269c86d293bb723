package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pihost/pihost/internal/control"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/runner"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/verdict"
	"github.com/pihost/pihost/plugins"
)

// maxMessage bounds what one message of the runner's or a backend's can make the supervisor hold.
const maxMessage = 32 << 20

// listen takes the runner's messages up to its last.
func (r *run) listen() {
	limited := &io.LimitedReader{R: r.control}
	messages := json.NewDecoder(limited)
	for {
		var m runner.Message
		if limited.N = maxMessage; messages.Decode(&m) != nil {
			r.runner.kill()
			<-r.runner.exited
			r.end(r.silentEnd())
			return
		}
		switch {
		case m.End != nil:
			if m.End.Verdict.String() == "" {
				m.End.Verdict = Trapped
			}
			r.end(m.End)
			return
		case m.Finding != nil:
			r.record(*m.Finding)
		case m.Take > 0:
			r.order(r.share.take(m.Take))
		default:
			r.share.giveBack(m.Return)
		}
	}
}

func (r *run) record(f plugins.Finding) {
	if size := len(strings.Join(f.Lines(), "\n")); r.log.take(size) == size {
		r.keep(f)
	}
}

func (r *run) keep(f plugins.Finding) {
	if r.result.Findings = append(r.result.Findings, f); f.Warning {
		r.result.Warnings = append(r.result.Warnings, f.Message)
	}
	if r.config.Report != nil {
		r.writing.Lock()
		defer r.writing.Unlock()
		r.config.Report(f)
	}
}

// serveFaults pages mirrored memory for the runner, once it has any.
func (r *run) serveFaults(ctx context.Context) {
	files, err := shm.ReceiveFiles(r.pager, 1)
	if err != nil {
		return
	}
	defer files[0].Close()
	err = mirror.Serve(ctx, files[0], r.table, r.machine.memory, func(index int, t plugins.Transfer) error {
		if index < 0 || index >= len(r.machine.backends) {
			return fmt.Errorf("there is no backend %d", index)
		}
		b := r.machine.backends[index]
		patience := time.AfterFunc(r.config.Limits.Silence, func() { r.end(&backendDeath{b, "hung while it moved a page of shared memory"}) })
		defer patience.Stop()
		err := b.service.Load(ctx, t)
		if _, refused := errors.AsType[control.Refusal](err); err != nil && !refused {
			r.end(&backendDeath{backend: b})
		}
		return err
	})
	if err != nil {
		r.end(&verdict.End{Verdict: Trapped, Message: "the guest touched shared memory that cannot be read back: " + err.Error()})
	}
}
