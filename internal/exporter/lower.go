package exporter

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// device is a device's place in its platform's list.
type device int

func (e *exporter) lower(s *pitext.Statement) {
	call, isCall := s.Verb.Call()
	if !isCall {
		e.lowerAccess(s)
		return
	}
	switch call {
	case spec.DevicesGet, spec.DeviceSelect:
		for i, name := range s.Names {
			e.objects[name] = device(i)
		}
	case spec.ContextCreate:
		if e.contexts++; e.contexts == 2 {
			e.note("all contexts become one")
		}
	case spec.QueueCreate, spec.QueueCreateWithProperties:
		e.createQueue(call)
	case spec.QueueFinish:
		e.finish(object[*queue](e, s.Get("queue")))
	case spec.USMHostAlloc, spec.USMSharedAlloc, spec.USMDeviceAlloc, spec.USMPitchedAlloc:
		e.allocate(call)
	case spec.USMFree:
		e.free()
	case spec.ProgramCreateWithBinary, spec.ProgramBuild, spec.ProgramCompile, spec.ProgramLink, spec.KernelCreate:
		e.lowerProgram(call)
	case spec.CommandBufferCreate, spec.CommandBufferNDRangeKernel, spec.CommandBufferMemcpyUSM, spec.CommandBufferFillUSM,
		spec.CommandBufferPrefetchUSM, spec.CommandBufferAdviseUSM, spec.EnqueueCommandBuffer:
		e.lowerBuffer(call)
	case spec.KernelSetArg, spec.KernelSetArgPointer:
		e.setArg(s)
	case spec.EventCreate, spec.UserEventCreate:
		e.define(&event{user: true, gate: gate{pending: call == spec.UserEventCreate}})
	case spec.EventSetStatus:
		e.setStatus()
	case spec.EventsWait:
		for _, done := range e.events("events") {
			e.wait(done)
		}
	case spec.EventGetProfilingInfo, spec.EventGetInfo, spec.QueueGetInfo:
		e.lowerLook(call)
	case spec.PlatformsGet, spec.PlatformGetInfo, spec.DeviceGetInfo, spec.DeviceSelectBinary, spec.GetDeviceAndHostTimer,
		spec.PeerAccessGetInfo, spec.ContextGetInfo, spec.ProgramGetInfo, spec.ProgramGetBuildInfo, spec.KernelGetInfo,
		spec.KernelGetGroupInfo, spec.USMGetMemAllocInfo:
		e.skipQuery()
	case spec.DeviceRetain, spec.DeviceRelease, spec.ContextRetain, spec.ContextRelease, spec.QueueRetain, spec.QueueRelease,
		spec.ProgramRetain, spec.ProgramRelease, spec.KernelRetain, spec.KernelRelease, spec.EventRetain, spec.EventRelease,
		spec.CommandBufferRetain, spec.CommandBufferRelease, spec.CommandBufferFinalize,
		spec.QueueFlush, spec.KernelSetExecInfo, spec.EventSetCallback, spec.USMImport, spec.USMRelease:
		// Objects last to the end, and the rest changes no byte and no order.
	default:
		e.enqueue(call)
	}
}

func (e *exporter) skipQuery() {
	if len(e.statement.Outputs) > 0 {
		e.note("the answer of %v is not checked", e.statement.Verb)
	}
}

// lowerLook keeps the queries through which a program learns that commands are complete.
func (e *exporter) lowerLook(call spec.CallID) {
	s, key := e.statement, e.number("key")
	switch answer := s.Expected("value"); {
	case call == spec.EventGetProfilingInfo && !e.fails():
		e.wait(object[*event](e, s.Get("event")))
		e.skipQuery()
	case call == spec.EventGetInfo && key == uint64(abi.EventInfoCommandExecutionStatus) && answer == pitext.Number(abi.EventComplete):
		if done := object[*event](e, s.Get("event")); done.isReal() {
			e.dialect.poll(done, s.Until)
		}
	case call == spec.QueueGetInfo && key == uint64(abi.QueueInfoEmpty) && answer == pitext.Number(1):
		e.finish(object[*queue](e, s.Get("queue")))
	default:
		e.skipQuery()
	}
}

func (e *exporter) useDevice() {
	// A device from a query, such as a context's, is one that the program has already.
	ref, _ := e.statement.Get("device").(pitext.Ref)
	switch d, listed := e.objects[ref.Name].(device); {
	case !listed:
	case e.ordinal == nil:
		e.ordinal = &d
	case *e.ordinal != d:
		refuse("the program uses more than one device")
	}
}
