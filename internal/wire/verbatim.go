package wire

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// KernelArgument is the argument of CheckArgument.
type KernelArgument struct {
	Kernel plugins.ObjectID
	plugins.Argument
}

// ContextAddress is the argument of FreeAddress.
type ContextAddress struct {
	Context plugins.ObjectID
	Address abi.USMPtr
}

const verbatimCalls = "calls as the guest wrote them"

// The requests to a [plugins.Verbatim]. Their order here is part of the protocol.
var (
	CheckArgument = method(func(c *codec, m *KernelArgument) {
		field(c, &m.Kernel)
		field(c, &m.Index)
		field(c, &m.Kind)
		field(c, &m.Number)
		blob(c, &m.Bytes)
	}, none, optional(verbatimCalls, func(_ *Server, b plugins.Verbatim, m KernelArgument) (None, error) {
		return None{}, b.CheckArgument(m.Kernel, m.Argument)
	}))

	Supports2D = method(field, func(c *codec, m *plugins.Support2D) {
		flag(c, &m.Fill)
		flag(c, &m.Copy)
	}, optional(verbatimCalls, func(_ *Server, b plugins.Verbatim, context plugins.ObjectID) (plugins.Support2D, error) {
		return b.Supports2D(context)
	}))

	Await = notice(func(c *codec, m *plugins.Look) {
		list(c, &m.Commands, field)
		field(c, &m.Queue)
	}, func(s *Server, m plugins.Look) {
		if b, ok := s.backend.(plugins.Verbatim); ok {
			b.Await(m)
		}
	})

	FreeAddress = method(func(c *codec, m *ContextAddress) {
		field(c, &m.Context)
		field(c, &m.Address)
	}, none, optional(verbatimCalls, func(_ *Server, b plugins.Verbatim, m ContextAddress) (None, error) {
		return None{}, b.FreeAddress(m.Context, m.Address)
	}))
)
