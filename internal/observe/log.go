package observe

import (
	"encoding/binary"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/shm"
)

// header is the start of a log file. It is read only once the writer has exited,
// so a plain store that follows the text's is enough, and far cheaper than an atomic one.
type header struct {
	Length uint64
	// Full says that an entry did not fit.
	Full, Doubted bool
	_             [6]byte
}

const (
	headerSize = int(unsafe.Sizeof(header{}))
	// LogSize leaves a recording room for its first and last lines within the limit on a .pi file.
	LogSize = 1<<30 - 4<<20
)

// Log is text in a shared memory file. It is whole at every instant, so the
// runner can be killed at any, and an entry costs no system call.
type Log struct {
	header         *header
	file, text     []byte
	kept, proposed int
	// populated is how much of the file has pages.
	populated int
}

// OpenLog maps an empty file of [LogSize] bytes.
func OpenLog(file *os.File) (*Log, error) {
	memory, err := shm.Map(file, LogSize)
	if err != nil {
		return nil, err
	}
	return &Log{header: (*header)(unsafe.Pointer(&memory[0])), file: memory, text: memory[headerSize:]}, nil
}

// Propose puts an entry at the end, in place of the last proposal.
func (l *Log) Propose(entry []byte) {
	if l.proposed > 0 {
		l.proposed, l.header.Length = 0, uint64(l.kept)
	}
	if l.header.Full || len(entry) > len(l.text)-l.kept {
		l.header.Full = true
		return
	}
	if end := headerSize + l.kept + len(entry); end > l.populated {
		// One call for many pages is far cheaper than a fault for each.
		const step = 256 << 10
		upTo := min((end/step+1)*step, LogSize)
		_ = unix.Madvise(l.file[l.populated:upTo], unix.MADV_POPULATE_WRITE)
		l.populated = upTo
	}
	l.proposed = copy(l.text[l.kept:], entry)
	l.header.Length = uint64(l.kept + l.proposed)
}

// Keep makes the last proposal final.
func (l *Log) Keep() { l.kept, l.proposed = l.kept+l.proposed, 0 }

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
	err = binary.Read(io.NewSectionReader(file, 0, LogSize), binary.NativeEndian, &h)
	return h, err
}

// ReadLog returns the text of a log whose writer has exited, and whether it was cut short.
func ReadLog(file *os.File) (text *io.SectionReader, cut bool, err error) {
	h, err := readHeader(file)
	return io.NewSectionReader(file, int64(headerSize), int64(min(h.Length, uint64(LogSize-headerSize)))), h.Full, err
}

// IsDoubted reports whether the writer of a log called [Log.Doubt].
func IsDoubted(file *os.File) (bool, error) {
	h, err := readHeader(file)
	return h.Doubted, err
}
