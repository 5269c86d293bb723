package wire

import (
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// None is the argument or answer of a method that has none.
type None struct{}

func none(*codec, *None) {}

// Method is a request to the backend, with its encoding and what serves it.
type Method[In, Out any] struct {
	kind kind
	in   func(*codec, *In)
	out  func(*codec, *Out)
}

// Notice is a request that has no answer.
type Notice[In any] struct {
	kind kind
	in   func(*codec, *In)
}

// methods holds the server's side of each request.
var methods []func(*Server, *codec) error

func method[In, Out any](in func(*codec, *In), out func(*codec, *Out), serve func(*Server, In) (Out, error)) Method[In, Out] {
	n := notice(in, func(s *Server, request In) {
		answer, err := serve(s, request)
		s.reply(func(c *codec) {
			if outcome(c, &err); err == nil {
				out(c, &answer)
			}
		})
	})
	return Method[In, Out]{kind: n.kind, in: in, out: out}
}

func notice[In any](in func(*codec, *In), serve func(*Server, In)) Notice[In] {
	methods = append(methods, func(s *Server, c *codec) error {
		var request In
		in(c, &request)
		if err := c.finished(); err != nil {
			return err
		}
		serve(s, request)
		return nil
	})
	return Notice[In]{kind: kindMethod + kind(len(methods)-1), in: in}
}

// optional serves a method of an interface that the backend may lack.
func optional[Able, In, Out any](feature string, serve func(*Server, Able, In) (Out, error)) func(*Server, In) (Out, error) {
	return func(s *Server, request In) (answer Out, err error) {
		able, ok := s.backend.(Able)
		if !ok {
			return answer, abi.Errorf(abi.ErrInvalidOperation, "this backend does not support %s", feature)
		}
		return serve(s, able, request)
	}
}

// GlobalName is the argument of FindGlobal.
type GlobalName struct {
	Program plugins.ObjectID
	Name    string
}

// PeerAccess is the argument of SetPeerAccess.
type PeerAccess struct {
	Device, Peer plugins.DeviceID
	Enabled      bool
}

// Storing is the argument of Store.
type Storing struct {
	plugins.Transfer
	// Twin says that the guest's memory file holds a twin of the view.
	Twin bool
}

// Relocation is the argument of Relocate.
type Relocation struct {
	Allocation plugins.ObjectID
	Mirrored   bool
}

// Freeing is the argument of Freed.
type Freeing struct {
	Allocation plugins.ObjectID
	Origin     plugins.Origin
}

// The requests. Their order here is part of the protocol.
var (
	CreateContext = method(func(c *codec, m *plugins.Context) {
		field(c, &m.ID)
		list(c, &m.Devices, field)
	}, none, func(s *Server, m plugins.Context) (None, error) { return None{}, s.backend.CreateContext(m) })

	CreateQueue = method(func(c *codec, m *plugins.Queue) {
		child(c, &m.ID, &m.Context, &m.Device)
		field(c, &m.Flags)
	}, none, func(s *Server, m plugins.Queue) (None, error) {
		s.failures.addQueue(m)
		return None{}, s.backend.CreateQueue(m)
	})

	BuildProgram = method(func(c *codec, m *plugins.Program) {
		child(c, &m.ID, &m.Context, &m.Device)
		list(c, &m.Images, blob)
		text(c, &m.Options)
	}, func(c *codec, m *plugins.ProgramInfo) {
		list(c, &m.Kernels, text)
		text(c, &m.Log)
	}, func(s *Server, m plugins.Program) (plugins.ProgramInfo, error) { return s.backend.BuildProgram(m) })

	CreateKernel = method(func(c *codec, m *plugins.Kernel) {
		field(c, &m.ID)
		field(c, &m.Program)
		text(c, &m.Name)
	}, kernelInfo, func(s *Server, m plugins.Kernel) (plugins.KernelInfo, error) { return s.backend.CreateKernel(m) })

	Allocate = method(allocation, func(c *codec, m *plugins.Placement) {
		field(c, &m.Address)
		flag(c, &m.Mirrored)
	}, func(s *Server, m plugins.Allocation) (plugins.Placement, error) { return s.backend.Allocate(m) })

	Release = notice(field, func(s *Server, id plugins.ObjectID) {
		s.failures.removeQueue(id)
		s.backend.Release(id)
	})

	Freed = notice(func(c *codec, m *Freeing) {
		field(c, &m.Allocation)
		origin(c, &m.Origin)
	}, func(s *Server, m Freeing) {
		if watcher, ok := s.backend.(plugins.FreeWatcher); ok {
			watcher.Freed(m.Allocation, m.Origin)
		}
	})

	// Sync is answered once the backend has been given all that came before.
	Sync = method(none, none, func(*Server, None) (None, error) { return None{}, nil })

	Status = method(field, func(c *codec, m *plugins.DeviceStatus) {
		field(c, &m.FreeMemory)
		field(c, &m.DeviceTime)
		field(c, &m.HostTime)
	}, optional("reading a device's status", func(_ *Server, b plugins.StatusReader, d plugins.DeviceID) (plugins.DeviceStatus, error) {
		return b.Status(d)
	}))

	FindGlobal = method(func(c *codec, m *GlobalName) {
		field(c, &m.Program)
		text(c, &m.Name)
	}, func(c *codec, m *plugins.Global) {
		field(c, &m.Address)
		field(c, &m.Size)
	}, optional("global variables", func(_ *Server, b plugins.GlobalFinder, m GlobalName) (plugins.Global, error) {
		return b.FindGlobal(m.Program, m.Name)
	}))

	SetPeerAccess = method(func(c *codec, m *PeerAccess) {
		field(c, &m.Device)
		field(c, &m.Peer)
		flag(c, &m.Enabled)
	}, none, optional("peer access", func(_ *Server, b plugins.PeerLinker, m PeerAccess) (None, error) {
		return None{}, b.SetPeerAccess(m.Device, m.Peer, m.Enabled)
	}))

	Load = method(transfer, none, (*Server).load)

	Store = method(func(c *codec, m *Storing) {
		transfer(c, &m.Transfer)
		flag(c, &m.Twin)
	}, none, optional("mirrored memory", func(s *Server, b plugins.Mirror, m Storing) (None, error) {
		var twin []byte
		if m.Twin {
			twin = s.twins[m.View:][:m.Size]
		}
		return None{}, b.Store(m.Transfer, twin)
	}))

	Relocate = method(func(c *codec, m *Relocation) {
		field(c, &m.Allocation)
		flag(c, &m.Mirrored)
	}, flag, func(s *Server, m Relocation) (bool, error) {
		if relocator, ok := s.backend.(plugins.Relocator); ok {
			return relocator.Relocate(m.Allocation, m.Mirrored)
		}
		return false, nil
	})

	Step = method(func(c *codec, m *plugins.Look) {
		field(c, &m.Kind)
		list(c, &m.Commands, field)
		field(c, &m.Queue)
	}, none, optional("stepping", func(_ *Server, b plugins.Stepper, m plugins.Look) (None, error) {
		b.Step(m)
		return None{}, nil
	}))

	// Stall and Abort are injected faults. Abort is never answered.
	Stall = notice(field, func(_ *Server, nanoseconds uint64) { time.Sleep(time.Duration(nanoseconds)) })
	Abort = method(text, none, func(_ *Server, why string) (None, error) { return None{}, abort(why) })
)

func child(c *codec, id, context *plugins.ObjectID, device *plugins.DeviceID) {
	field(c, id)
	field(c, context)
	field(c, device)
}

func kernelInfo(c *codec, m *plugins.KernelInfo) {
	list(c, &m.Params, func(c *codec, p *plugins.Param) {
		field(c, &p.Offset)
		field(c, &p.Size)
	})
	flag(c, &m.TakesOffset)
	field(c, &m.MaxGroupSize)
	field(c, &m.RequiredGroup)
	field(c, &m.LocalBytes)
	field(c, &m.PrivateBytes)
	field(c, &m.Registers)
}

func allocation(c *codec, m *plugins.Allocation) {
	child(c, &m.ID, &m.Context, &m.Device)
	field(c, &m.Kind)
	field(c, &m.Size)
	field(c, &m.Alignment)
	field(c, &m.View)
	flag(c, &m.Slab)
	flag(c, &m.Paged)
	origin(c, &m.Origin)
}

func origin(c *codec, m *plugins.Origin) {
	text(c, &m.Call)
	field(c, &m.Number)
	field(c, &m.Event)
	field(c, &m.Site)
}

func transfer(c *codec, m *plugins.Transfer) {
	field(c, &m.Allocation)
	field(c, &m.Address)
	field(c, &m.View)
	field(c, &m.Size)
}
