package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// names is the recorder's state for what the file calls things.
type names struct {
	// counts has how many names of each prefix are in use.
	counts map[string]int
	// handles is indexed by handle, which the host counts up.
	handles []namedHandle
	// points is keyed by command buffer and sync point.
	points map[[2]uint32]pitext.Value
	blobs  map[digest]string
}

type namedHandle struct {
	noun string
	name pitext.Value
}

type digest [sha256.Size]byte

// nextName is the name that the next thing of a kind would get. The first
// platform, device, context and queue are those that other lines need not name.
func (n *names) nextName(prefix string) string {
	if n.counts[prefix] == 0 && pitext.IsSetUp(prefix) {
		return prefix
	}
	return prefix + strconv.Itoa(n.counts[prefix]+1)
}

// claim uses up a name from nextName.
func (n *names) claim(name string) pitext.Value {
	n.counts[strings.TrimRight(name, "0123456789")]++
	return pitext.Ref{Name: name}
}

func prefixOf(id spec.CallID, p *pitext.Param) string {
	switch {
	case id == spec.USMHostAlloc:
		return "host"
	case id == spec.USMSharedAlloc:
		return "shared"
	case p.Shape == pitext.IsPointer:
		return "dev"
	case p.Type.Class != spec.Object:
		return "point"
	case p.Type.Noun == "event":
		return "e"
	case p.Type.Noun == "command buffer":
		return "commands"
	}
	return p.Type.Noun
}

// proposeName names what a call will make, if it makes one thing.
func (r *Recorder) proposeName(c *call, p *pitext.Param, failed bool) {
	if p.Count == "" || failed && p.Many {
		c.statement.Names = append(c.statement.Names, r.nextName(prefixOf(c.id, p)))
	}
}

func (r *Recorder) bindHandle(c *call, p *pitext.Param) {
	name, handle := r.claim(c.statement.Names[0]), uint32(r.load(c.args[p.Index], 4))
	if p.Type.Class == spec.Object {
		r.setHandle(handle, p.Type.Noun, name)
	} else {
		r.points[[2]uint32{uint32(c.arg("command_buffer")), handle}] = name
	}
}

// maxHandleStep is far more than the host ever skips. A larger step is a kernel's scribble on the guest's variable.
const maxHandleStep = 1 << 24

func (n *names) setHandle(handle uint32, noun string, name pitext.Value) {
	if more := int(handle) + 1 - len(n.handles); more > maxHandleStep {
		return
	} else if more > 0 {
		n.handles = append(n.handles, make([]namedHandle, more)...)
	}
	if n.handles[handle].name == nil {
		n.handles[handle] = namedHandle{noun, name}
	}
}

func (n *names) isNamed(handle uint64) bool {
	return handle < uint64(len(n.handles)) && n.handles[handle].name != nil
}

// handle returns a handle's name or, for one that is not of the right type, a number that is as bad in every run.
func (n *names) handle(noun string, handle uint64) pitext.Value {
	switch {
	case handle == 0:
		return pitext.Number(0)
	case n.isNamed(handle) && n.handles[handle].noun == noun:
		return n.handles[handle].name
	}
	return pitext.Number(math.MaxUint32)
}

// nameListed names the platforms and devices that an answer is the first to show.
func (r *Recorder) nameListed(c *call, p *pitext.Param, raw []byte) {
	const mostListed = 256
	var listed []string
	for ; len(raw) >= 4 && len(listed) < mostListed && (p.Many || len(listed) == 0); raw = raw[4:] {
		handle, name := binary.LittleEndian.Uint32(raw), pitext.Blank
		// What the guest did not ask to have counted may be its buffer's old content.
		if noun := p.Type.Noun; handle != 0 && handle < mostListed && !r.isNamed(uint64(handle)) && (noun == "platform" || noun == "device") {
			name = r.nextName(noun)
			r.setHandle(handle, noun, r.claim(name))
		}
		if listed = append(listed, name); name != pitext.Blank {
			c.statement.Names = listed
		}
	}
}

const (
	// leastBlob is the size from which data is written once, under a name.
	leastBlob = 65
	// maxBlob bounds a line, and the work that a killed runner can lose.
	maxBlob = 4 << 20
	// maxReadableImage is the longest program that is written as text.
	maxReadableImage = 64 << 10
)

// blob returns data for raw, which names a data statement if it is long.
func (r *Recorder) blob(raw []byte, prefix string, pack func([]byte) pitext.Data) pitext.Data {
	if len(raw) < leastBlob || prefix == "data" && bytes.Equal(raw[16:], raw[:len(raw)-16]) && len(raw)%16 == 0 {
		return pack(raw)
	}
	key := digest(sha256.Sum256(raw))
	if r.blobs[key] == "" {
		data := pack(raw)
		if data[0].Repeat > 0 {
			return data
		}
		r.blobs[key] = r.nextName(prefix)
		r.claim(r.blobs[key])
		r.emit(pitext.Statement{Names: []string{r.blobs[key]}, Verb: pitext.Define, Args: []pitext.Arg{{Name: "data", Value: data}}})
	}
	return pitext.Data{{Form: pitext.Named, Name: r.blobs[key]}}
}

// image keeps a short program readable, so that it can be edited.
func (r *Recorder) image(raw []byte) pitext.Data {
	return r.blob(raw, "image", func(raw []byte) pitext.Data {
		lines := bytes.LastIndexByte(raw, '\n') + 1
		if len(raw) > maxReadableImage || !pitext.IsLines(raw[:lines]) {
			return pitext.Pack(raw)
		}
		data := pitext.Data{{Form: pitext.Text, Bytes: raw[:lines]}, {Form: pitext.Text, Bytes: raw[lines:]}}
		return slices.DeleteFunc(data, func(p pitext.Piece) bool { return len(p.Bytes) == 0 })
	})
}
