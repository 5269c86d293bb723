package observe

import (
	"encoding/binary"
	"io"
	"os"
	"unsafe"

	"github.com/pihost/pihost/internal/shm"
)

// A log file has a header, a tail and then the text. The header and the tail are
// mapped, and a full tail is written to its place, which costs half as much as mapping each page.
const (
	// LogSize leaves a recording room for its first and last lines within the limit on a .pi file.
	LogSize = 1<<30 - 4<<20

	tailAt   = int64(unsafe.Sizeof(header{}))
	textAt   = 256 << 10
	tailRoom = uint64(textAt - tailAt)
	textRoom = LogSize - textAt
)

// header is read only once the writer has exited, so a plain store that follows
// the text's is enough, and far cheaper than an atomic one.
type header struct {
	// The text has Length bytes. Those from Flushed on are in the tail.
	Length, Flushed uint64
	// Full says that an entry did not fit.
	Full, Doubted bool
	_             [6]byte
}

// Log is text in a shared memory file. It is whole at every instant, so the
// runner can be killed at any, and an entry seldom costs a system call.
type Log struct {
	file   *os.File
	header *header
	tail   []byte
	// kept is the length without the last proposal.
	kept uint64
}

// OpenLog takes over an empty file of [LogSize] bytes.
func OpenLog(file *os.File) (*Log, error) {
	memory, err := shm.Map(file, textAt)
	if err != nil {
		return nil, err
	}
	return &Log{file: file, header: (*header)(unsafe.Pointer(&memory[0])), tail: memory[tailAt:]}, nil
}

// Propose puts an entry at the end, in place of the last proposal.
func (l *Log) Propose(entry []byte) {
	h, end := l.header, l.kept+uint64(len(entry))
	h.Length = l.kept
	h.Flushed = min(h.Flushed, l.kept)
	if h.Full || end > textRoom || end-h.Flushed > tailRoom && !l.flush(l.tail[:l.kept-h.Flushed]) {
		h.Full = true
		return
	}
	if end-h.Flushed <= tailRoom {
		copy(l.tail[l.kept-h.Flushed:], entry)
	} else if !l.flush(entry) {
		h.Full = true
		return
	}
	h.Length = end
}

func (l *Log) flush(text []byte) bool {
	if _, err := l.file.WriteAt(text, textAt+int64(l.header.Flushed)); err != nil {
		return false
	}
	l.header.Flushed += uint64(len(text))
	return true
}

// Keep makes the last proposal final.
func (l *Log) Keep() { l.kept = l.header.Length }

// Add puts an entry at the end for good, in place of the last proposal.
func (l *Log) Add(entry []byte) {
	l.Propose(entry)
	l.Keep()
}

// Full reports whether an entry did not fit, after which none is taken.
func (l *Log) Full() bool { return l.header.Full }

// Doubt notes that the text may not say what happened.
func (l *Log) Doubt() { l.header.Doubted = true }

func readHeader(file *os.File) (h header, err error) {
	err = binary.Read(io.NewSectionReader(file, 0, tailAt), binary.NativeEndian, &h)
	return h, err
}

// ReadLog returns the text of a log whose writer has exited, and whether it was cut short. It trusts nothing in the file.
func ReadLog(file *os.File) (text *io.SectionReader, cut bool, err error) {
	h, err := readHeader(file)
	if err != nil {
		return nil, false, err
	}
	length := min(h.Length, textRoom)
	flushed := min(h.Flushed, length)
	tail := io.NewSectionReader(file, tailAt, int64(min(length-flushed, tailRoom)))
	_, err = io.Copy(io.NewOffsetWriter(file, textAt+int64(flushed)), tail)
	return io.NewSectionReader(file, textAt, int64(flushed)+tail.Size()), h.Full, err
}

// IsDoubted reports whether the writer of a log called [Log.Doubt].
func IsDoubted(file *os.File) (bool, error) {
	h, err := readHeader(file)
	return h.Doubted, err
}
