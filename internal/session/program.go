package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

type program struct {
	object
	context *context
	targets []*programTarget
}

// programTarget is a program's state for one device.
type programTarget struct {
	device       *device
	images       [][]byte
	status       abi.BuildStatus
	options, log string
	build        *build // nil unless it is built
}

// build is code that a backend has loaded. Kernels keep it after a rebuild.
type build struct {
	lifetime
	id      plugins.ObjectID
	kernels []string
	globals map[string]plugins.Global
	// codes holds the kernels that were asked for, by name, so that asking again costs no round trip.
	codes map[string]*kernelCode
}

func (t *programTarget) size() (size uint64) {
	for _, image := range t.images {
		size += uint64(len(image))
	}
	return size
}

func (t *programTarget) unload() {
	if t.build != nil {
		for _, name := range slices.Sorted(maps.Keys(t.build.codes)) {
			t.build.codes[name].drop()
		}
		t.build.drop()
		t.build = nil
	}
}

func (p *program) target(d *device) (*programTarget, error) {
	for _, t := range p.targets {
		if t.device == d {
			return t, nil
		}
	}
	return nil, abi.Errorf(abi.ErrInvalidDevice, "program %d is not for %v", p.handle, d)
}

// chosen returns the targets for devices, or all if there are none.
func (p *program) chosen(devices []*device) ([]*programTarget, error) {
	if len(devices) == 0 {
		return p.targets, nil
	}
	var targets []*programTarget
	for _, d := range devices {
		t, err := p.target(d)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	return targets, nil
}

func (p *program) add(d *device, images ...[]byte) error {
	t := &programTarget{device: d, images: images, status: abi.BuildStatusNone}
	if _, err := p.target(d); err == nil {
		return abi.Errorf(abi.ErrInvalidDevice, "%v is listed twice", d)
	}
	p.targets = append(p.targets, t)
	return p.context.has(d)
}

func (s *Session) checkProgramSize(size uint64) error {
	switch limit := s.config.Limits.ProgramSize; {
	case size == 0:
		return abi.Errorf(abi.ErrInvalidValue, "the program has 0 bytes")
	case limits.Bytes(size) > limit:
		return abi.Errorf(abi.ErrInvalidValue, "%s", limits.Past(fmt.Sprintf("the program, at %d bytes,", size), limit, limits.ProgramSizeFlag))
	}
	return nil
}

func (s *Session) addProgram(p *program, out *abi.Program) {
	p.context.hold()
	*out = abi.Program(s.handles.add(p, p.context.backend))
}

func (s *Session) programCreate(c *context, il []byte, out *abi.Program) error {
	if err := first(s.checkProgramSize(uint64(len(il))), s.handles.room()); err != nil {
		return err
	}
	p, image := &program{context: c}, slices.Clone(il)
	for _, d := range c.devices {
		if err := p.add(d, image); err != nil {
			return err
		}
	}
	s.addProgram(p, out)
	return nil
}

func (s *Session) programCreateWithBinary(c *context, devices []*device, lengths []uint64, binaries []abi.GuestPtr,
	_ uint64, _ abi.GuestPtr, statuses []int32, out *abi.Program) error {
	if len(devices) == 0 {
		return abi.Errorf(abi.ErrInvalidValue, "num_devices is 0")
	}
	p := &program{context: c}
	for i, d := range devices {
		image, err := guestList[byte](s, "an entry of binaries", uint32(binaries[i]), lengths[i])
		if err := first(err, s.checkProgramSize(uint64(len(image))), s.handles.room()); err != nil {
			return err
		}
		if err := p.add(d, slices.Clone(image)); err != nil {
			return err
		}
	}
	clear(statuses)
	s.addProgram(p, out)
	return nil
}

func refuseNotify(notify abi.GuestPtr) error {
	if notify != 0 {
		return abi.Errorf(abi.ErrInvalidValue, "notify is not null: builds are synchronous")
	}
	return nil
}

func (s *Session) programBuild(p *program, devices []*device, options string, notify, _ abi.GuestPtr) error {
	targets, err := p.chosen(devices)
	if err := first(err, refuseNotify(notify)); err != nil {
		return err
	}
	return s.buildTargets(p.context, targets, options)
}

func (s *Session) buildTargets(c *context, targets []*programTarget, options string) error {
	for _, t := range targets {
		if t.build != nil && t.options == options {
			continue
		}
		if err := s.checkProgramSize(t.size()); err != nil { // linked images add up
			return err
		}
		id, images := s.newObjectID(), t.images
		if s.config.Port != nil && len(images) == 1 {
			images = [][]byte{s.config.Port(images[0], t.device.info.Targets)}
		}
		info, err := wire.BuildProgram.Call(c.backend.Client, plugins.Program{ID: id, Context: c.id, Device: t.device.id, Images: images, Options: options})
		t.unload()
		if t.options = options; err != nil {
			t.status, t.log = abi.BuildStatusError, err.Error()
			return err
		}
		t.status, t.log = abi.BuildStatusSuccess, info.Log
		t.build = &build{lifetime: child(&c.lifetime, c.backend, id), id: id, kernels: info.Kernels,
			globals: map[string]plugins.Global{}, codes: map[string]*kernelCode{}}
	}
	return nil
}

func (s *Session) programCompile(p *program, devices []*device, options string, headers []*program, _, notify, _ abi.GuestPtr) error {
	targets, err := p.chosen(devices)
	if err := first(err, refuseNotify(notify)); err != nil {
		return err
	}
	if len(headers) > 0 {
		return abi.Errorf(abi.ErrInvalidValue, "an image takes no headers")
	}
	for _, t := range targets {
		t.unload()
		t.status, t.options, t.log = abi.BuildStatusSuccess, options, ""
	}
	return nil
}

func (s *Session) programLink(c *context, devices []*device, options string, inputs []*program, notify, _ abi.GuestPtr, out *abi.Program) error {
	if err := first(refuseNotify(notify), s.handles.room()); err != nil {
		return err
	}
	if len(inputs) == 0 {
		return abi.Errorf(abi.ErrInvalidValue, "num_inputs is 0")
	}
	if len(devices) == 0 {
		devices = c.devices
	}
	linked := &program{context: c}
	for _, d := range devices {
		var images [][]byte
		for _, input := range inputs {
			t, err := input.target(d)
			if err := first(c.owns("an input", input.context), err); err != nil {
				return err
			}
			if t.status != abi.BuildStatusSuccess {
				return abi.Errorf(abi.ErrInvalidOperation, "program %d has not been compiled for %v", input.handle, d)
			}
			images = append(images, t.images...)
		}
		if err := linked.add(d, images...); err != nil {
			return err
		}
	}
	if err := s.buildTargets(c, linked.targets, options); err != nil {
		linked.unload()
		if abi.CodeOf(err) == abi.ErrBuildProgramFailure {
			return abi.Errorf(abi.ErrLinkProgramFailure, "%v", err)
		}
		return err
	}
	s.addProgram(linked, out)
	return nil
}

func (p *program) unload() {
	for _, t := range p.targets {
		t.unload()
	}
}

// built returns the targets that are built, of which there is at least one.
func (p *program) built() ([]*programTarget, error) {
	targets := slices.DeleteFunc(slices.Clone(p.targets), func(t *programTarget) bool { return t.build == nil })
	if len(targets) == 0 {
		return nil, abi.Errorf(abi.ErrInvalidProgramExecutable, "program %d has not been built", p.handle)
	}
	return targets, nil
}

func (s *Session) programGetInfo(p *program, key abi.ProgramInfo, value []byte, sizeRet *uint64) error {
	q := query{value, sizeRet}
	var devices []*device
	var sizes []uint64
	for _, t := range p.targets {
		devices, sizes = append(devices, t.device), append(sizes, t.size())
	}
	switch key {
	case abi.ProgramInfoReferenceCount:
		return answer(q, p.refs)
	case abi.ProgramInfoContext:
		return answer(q, p.context.handle)
	case abi.ProgramInfoNumDevices:
		return answer(q, uint32(len(devices)))
	case abi.ProgramInfoDevices:
		return answerHandles(q, devices)
	case abi.ProgramInfoBinarySizes:
		return answer(q, sizes...)
	case abi.ProgramInfoNumKernels, abi.ProgramInfoKernelNames:
		built, err := p.built()
		if err != nil {
			return err
		}
		if key == abi.ProgramInfoNumKernels {
			return answer(q, uint64(len(built[0].build.kernels)))
		}
		return answerText(q, strings.Join(built[0].build.kernels, ";"))
	}
	return unknownKey(key)
}

func (s *Session) programGetBuildInfo(p *program, d *device, key abi.BuildInfo, value []byte, sizeRet *uint64) error {
	t, err := p.target(d)
	if err != nil {
		return err
	}
	q := query{value, sizeRet}
	switch key {
	case abi.BuildInfoStatus:
		return answer(q, t.status)
	case abi.BuildInfoOptions:
		return answerText(q, t.options)
	case abi.BuildInfoLog:
		return answerText(q, t.log)
	}
	return unknownKey(key)
}

func (s *Session) programRetain(p *program) error { return p.retain() }

func (s *Session) programRelease(p *program) error {
	return s.release(&p.object, func() {
		p.unload()
		p.context.drop()
	})
}
