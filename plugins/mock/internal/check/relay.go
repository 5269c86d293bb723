package check

import (
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock/sim"
)

// relay is the host that the wrapped backend sees. It has at most one command pending.
type relay struct {
	plugins.Host
	backend plugins.Backend
	driver  *sim.Driver

	command plugins.Command
	batch   [1]*plugins.Command
	pending bool
	err     error
}

// run passes a command whose turn has come to the backend, and waits for its end.
func (r *relay) run(order *plugins.Command) error {
	id := r.command.ID + 1
	r.command = *order
	r.command.ID, r.command.Wait, r.command.Timed, r.command.Watched = id, nil, false, true
	r.batch[0], r.pending = &r.command, true
	for r.backend.Submit(r.batch[:]); r.pending; {
		r.backend.Poll()
	}
	return r.err
}

// capture takes a launch through the backend and the driver's checks, and
// returns it unrun. With a fault, the driver takes the kernel to have made that.
func (r *relay) capture(order *plugins.Command, fault error) (launch *sim.Launch, err error) {
	r.driver.Intercept = func(accepted *sim.Launch) error {
		launch = accepted
		return fault
	}
	err = r.run(order)
	r.driver.Intercept = nil
	return launch, err
}

func (r *relay) Begin(*plugins.Command) {}

func (r *relay) Complete(_ *plugins.Command, err error) { r.pending, r.err = false, err }

func (r *relay) Awaited() plugins.CommandID { return r.command.ID }

func (r *relay) Pending(id plugins.CommandID) *plugins.Command {
	if r.pending && id == r.command.ID {
		return &r.command
	}
	return nil
}
