package session

import (
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// This file serves the kernels of a [plugins.Verbatim], which alone can judge their arguments.

// maxArguments is above any device's limit.
const maxArguments = 4096

func (b *backend) verbatim() bool { return b.Description.Verbatim }

// keepArgument stores an argument, whose bytes may be in guest memory.
func (k *kernel) keepArgument(given plugins.Argument, pointee *allocation) error {
	l := &k.launch
	at, found := slices.BinarySearchFunc(l.Arguments, given.Index, func(a plugins.Argument, index uint32) int { return int(a.Index) - int(index) })
	var old plugins.Argument
	if found {
		old = l.Arguments[at]
	}
	if old.Kind != given.Kind || len(old.Bytes) != len(given.Bytes) || given.Kind == plugins.LocalMemory && old.Number != given.Number {
		if err := k.admit(given, old); err != nil {
			return err
		}
	}
	if !found {
		l.Arguments = slices.Insert(l.Arguments, at, old)
	}
	given.Bytes = append(old.Bytes[:0], given.Bytes...)
	l.Arguments[at], k.pointees[given.Index] = given, pointee
	return nil
}

// admit makes room for an argument of a new kind or size, if the backend takes it.
func (k *kernel) admit(given, old plugins.Argument) error {
	size := len(given.Bytes) - len(old.Bytes)
	for _, a := range k.launch.Arguments {
		size += len(a.Bytes)
	}
	switch {
	case given.Index >= maxArguments:
		return abi.Errorf(abi.ErrInvalidArgIndex, "no kernel has an argument with index %d", given.Index)
	case size > maxParamBytes:
		return abi.Errorf(abi.ErrInvalidArgSize, "no kernel takes %d bytes of arguments", size)
	}
	for _, code := range k.codes {
		if _, err := wire.CheckArgument.Call(k.backend.Client, wire.KernelArgument{Kernel: code.id, Argument: given}); err != nil {
			return err
		}
	}
	for len(k.args) <= int(given.Index) {
		k.args, k.pointees, k.params = append(k.args, argument{}), append(k.pointees, nil), append(k.params, plugins.Param{})
		k.unset++
	}
	if arg := &k.args[given.Index]; !arg.set {
		arg.set = true
		k.unset--
	}
	if old.Kind == plugins.LocalMemory {
		k.localBytes -= old.Number
	}
	if given.Kind == plugins.LocalMemory {
		k.localBytes += given.Number
	}
	return nil
}

func (k *kernel) keepValue(index uint32, size uint64, value []byte) error {
	if value == nil {
		return k.keepArgument(plugins.Argument{Index: index, Kind: plugins.LocalMemory, Number: size}, nil)
	}
	return k.keepArgument(plugins.Argument{Index: index, Kind: plugins.ByValue, Bytes: value}, nil)
}

// verbatimLaunch is launchWork for such a kernel. Its data is valid until the kernel's next launch.
func (s *Session) verbatimLaunch(code *kernelCode, k *kernel, offset, global, local []uint64) (*work, error) {
	l := &k.launch
	l.Dimensions, l.HasOffset, l.HasLocal = uint32(len(global)), offset != nil, local != nil
	l.Offset, l.Global, l.Local = padded(offset, 0), padded(global, 1), padded(local, 1)
	w := s.newWork(plugins.OpLaunch, abi.CommandNDRangeKernel)
	if !s.raw(k.backend) {
		if slices.Contains(l.Global[:], 0) {
			w.Op = plugins.OpMarker
			return w, nil
		}
		err := k.checkArguments(code)
		if err == nil && l.HasLocal {
			err = code.fit(k, l.Global, l.Local, &w.Command)
		}
		if err != nil {
			return nil, err
		}
		w.Grid, w.Group = [3]uint32{}, [3]uint32{}
	}
	k.data = l.AppendTo(k.data[:0])
	w.Kernel, w.Data, w.code, w.touches = code.id, k.data, &code.lifetime, k.pointees
	return w, nil
}

// announceWait lets a lone backend wait inside its runtime, unless an earlier completion could matter to the guest.
func (s *Session) announceWait(g goal) {
	b := s.backends[0]
	if !b.verbatim() || len(s.backends) > 1 || s.held > 0 || s.usesCallbacks {
		return
	}
	look := plugins.Look{Commands: s.waitIDs[:0]}
	if g.queue != nil {
		look.Queue = g.queue.id
	}
	for _, e := range g.events {
		if e.id != 0 && !e.finished() {
			look.Commands = append(look.Commands, e.id)
		}
	}
	s.waitIDs = look.Commands
	wire.Await.Send(b.Client, look)
}

func (c *context) supports2D(key abi.ContextInfo) (bool, error) {
	if !c.backend.verbatim() {
		return true, nil
	}
	support, err := wire.Supports2D.Call(c.backend.Client, c.id)
	if key == abi.ContextInfoUSMMemcpy2DSupport {
		return support.Copy, err
	}
	return support.Fill, err
}
