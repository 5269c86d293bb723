package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// names is the recorder's state for what the file calls things.
type names struct {
	// made counts the handles of each kind that have names, and counts the other things, by prefix.
	made   [len(kinds)]uint32
	counts map[string]int
	// handles is indexed by handle, which the host counts up.
	handles []handleName
	// points is keyed by command buffer and sync point.
	points map[[2]uint32]pitext.Value
	blobs  map[digest]string
}

type digest [sha256.Size]byte

// kind is a type of handle, as an index in kinds. Zero is none.
type kind uint32

var kinds = [...]struct{ noun, prefix string }{
	{}, {"platform", "platform"}, {"device", "device"}, {"context", "context"}, {"queue", "queue"},
	{"program", "program"}, {"kernel", "kernel"}, {"event", "e"}, {"command buffer", "commands"},
}

const (
	deviceKind kind = 2
	queueKind  kind = 4
	eventKind  kind = 7
)

func kindOf(noun string) kind {
	return kind(slices.IndexFunc(kinds[:], func(k struct{ noun, prefix string }) bool { return k.noun == noun }))
}

// handleName counts the handles of one kind from 1.
type handleName struct {
	kind   kind
	number uint32
}

// The first platform, device, context and queue are those that other lines need not name.
func (n handleName) append(text []byte) []byte {
	if text = append(text, kinds[n.kind].prefix...); n.number == 1 && n.kind <= queueKind {
		return text
	}
	return strconv.AppendUint(text, uint64(n.number), 10)
}

func (n handleName) String() string { return string(n.append(nil)) }

func (n *names) newHandleName(k kind) handleName {
	n.made[k]++
	return handleName{k, n.made[k]}
}

// nextName is the name that the next thing other than a handle would get, and newName uses it up.
func (n *names) nextName(prefix string) string { return prefix + strconv.Itoa(n.counts[prefix]+1) }

func (n *names) newName(prefix string) string {
	name := n.nextName(prefix)
	n.counts[prefix]++
	return name
}

func prefixOf(id spec.CallID, p *pitext.Param) string {
	switch {
	case id == spec.USMHostAlloc:
		return "host"
	case id == spec.USMSharedAlloc:
		return "shared"
	case p.Shape == pitext.IsPointer:
		return "dev"
	}
	return "point"
}

// proposeName names what a call will make, if it makes one thing.
func (r *Recorder) proposeName(c *call, p *pitext.Param, failed bool) {
	switch s, k := &c.statement, kindOf(p.Type.Noun); {
	case failed && (p.Count == "" || p.Many):
		s.Names = append(s.Names, pitext.Blank)
	case p.Count != "":
	case k != 0:
		s.Names = append(s.Names, handleName{k, r.made[k] + 1}.String())
	default:
		s.Names = append(s.Names, r.nextName(prefixOf(c.id, p)))
	}
}

// bind gives what a call has made the name that was proposed.
func (r *Recorder) bind(c *call, p *pitext.Param) {
	switch made, k := uint32(r.load(c.args[p.Index], 4)), kindOf(p.Type.Noun); {
	case k != 0:
		r.setHandle(made, r.newHandleName(k))
	case p.Shape == pitext.IsPointer:
		r.allocated(c, r.newName(prefixOf(c.id, p)))
	default:
		r.points[[2]uint32{uint32(c.arg("command_buffer")), made}] = pitext.Ref{Name: r.newName(prefixOf(c.id, p))}
	}
}

// maxHandleStep is far more than the host ever skips. A larger step is a kernel's scribble on the guest's variable.
const maxHandleStep = 1 << 24

func (n *names) setHandle(handle uint32, name handleName) {
	if more := int(handle) + 1 - len(n.handles); more > maxHandleStep {
		return
	} else if more > 0 {
		n.handles = append(n.handles, make([]handleName, more)...)
	}
	if n.handles[handle].kind == 0 {
		n.handles[handle] = name
	}
}

func (n *names) nameOf(handle uint64) handleName {
	if handle >= uint64(len(n.handles)) {
		return handleName{}
	}
	return n.handles[handle]
}

// handle returns a handle's name or, for one that is not of the right kind, a number that is as bad in every run.
func (n *names) handle(k kind, handle uint64) pitext.Value {
	switch name := n.nameOf(handle); {
	case handle == 0:
		return pitext.Number(0)
	case name.kind == k:
		return pitext.Ref{Name: name.String()}
	}
	return pitext.Number(math.MaxUint32)
}

// nameListed names the platforms and devices that an answer is the first to show.
func (r *Recorder) nameListed(c *call, p *pitext.Param, raw []byte) {
	const mostListed = 256
	var listed []string
	for ; len(raw) >= 4 && len(listed) < mostListed && (p.Many || len(listed) == 0); raw = raw[4:] {
		handle := binary.LittleEndian.Uint32(raw)
		listed = append(listed, pitext.Blank)
		// What the guest did not ask to have counted may be its buffer's old content.
		if k := kindOf(p.Type.Noun); k <= deviceKind && handle != 0 && handle < mostListed && r.nameOf(uint64(handle)).kind == 0 {
			name := r.newHandleName(k)
			r.setHandle(handle, name)
			listed[len(listed)-1], c.statement.Names = name.String(), listed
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
		r.blobs[key] = r.newName(prefix)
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
