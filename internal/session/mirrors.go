package session

import (
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// remoteMirror is a backend's [plugins.Mirror] and [plugins.Relocator], over its link.
type remoteMirror struct {
	*wire.Client
	simulated bool
}

// StartsZeroed implements [mirror.StartsZeroed]: the simulated driver never reuses memory.
func (m remoteMirror) StartsZeroed() bool { return m.simulated }

func (m remoteMirror) Load(t plugins.Transfer) error {
	_, err := wire.Load.Call(m.Client, t)
	return err
}

func (m remoteMirror) Store(t plugins.Transfer, twin []byte) error {
	_, err := wire.Store.Call(m.Client, wire.Storing{Transfer: t, Twin: twin != nil})
	return err
}

func (m remoteMirror) Relocate(allocation plugins.ObjectID, mirrored bool) (bool, error) {
	return wire.Relocate.Call(m.Client, wire.Relocation{Allocation: allocation, Mirrored: mirrored})
}

func (s *Session) addMirror(a *allocation) error {
	b := a.context.backend
	err := s.config.Views.Add(b.index, remoteMirror{b.Client, b.Description.Simulated}, plugins.Transfer{Allocation: a.id, Address: a.address, View: a.view, Size: a.size})
	a.mirrored = err == nil
	return err
}

// followAdvice notes where a mirrored allocation should live. It moves before
// the next command that finds nothing pending.
func (s *Session) followAdvice(a *allocation, advice abi.Advice) {
	const toDevice = abi.AdviceSetPreferredLocation | abi.AdviceUnsetPreferredLocation | abi.AdviceUnsetPreferredLocationHost
	toHost := advice&abi.AdviceSetPreferredLocationHost != 0
	if !toHost && advice&toDevice == 0 && advice != abi.AdviceReset {
		return
	}
	if a.wantsMirror = !toHost; !slices.Contains(s.moving, a) {
		s.moving = append(s.moving, a)
	}
}

// publishViews gives the backends what the guest has written to mirrored memory.
func (s *Session) publishViews() error {
	var err error
	if len(s.moving) > 0 && s.mirrorUsers == 0 {
		// Views must be fresh before they move, whether or not the guest has looked.
		err = s.refreshViews()
		for _, a := range s.moving {
			if err == nil && !a.freed {
				err = s.relocate(a)
			}
		}
		s.moving = nil
	}
	if err == nil {
		err = s.config.Views.BeforeCommand()
	}
	return err
}

func (s *Session) relocate(a *allocation) error {
	moved, err := s.config.Views.Relocate(a.view, a.wantsMirror)
	if err == nil && !moved && !a.wantsMirror {
		s.warn(plugins.Finding{Kind: "hint", Message: "advice to keep shared memory on the host is ignored: this backend cannot move the allocation"})
	}
	return err
}

// refreshViews lets the guest see what finished commands have written to mirrored memory.
func (s *Session) refreshViews() error {
	if !s.viewsStale {
		return nil
	}
	s.viewsStale = false
	return s.config.Views.AfterCompletion(s.mirrorUsers > 0)
}
