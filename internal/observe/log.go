package observe

import (
	"encoding/binary"
	"io"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/shm"
)

// A log file starts with the length of its text, whose top bit says that there was more.
const (
	headerSize = 8
	cutShort   = 1 << 63
	// LogSize leaves a recording room for its first and last lines within the limit on a .pi file.
	LogSize = 1<<30 - 4<<20
)

// Log is text in a shared memory file. It is whole at every instant, so the
// runner can be killed at any, and an entry costs no system call.
type Log struct {
	length         *atomic.Uint64
	file, text     []byte
	kept, proposed int
	// populated is how much of the file has pages.
	populated int
	full      bool
}

// OpenLog maps an empty file of [LogSize] bytes.
func OpenLog(file *os.File) (*Log, error) {
	memory, err := shm.Map(file, LogSize)
	if err != nil {
		return nil, err
	}
	return &Log{length: (*atomic.Uint64)(unsafe.Pointer(&memory[0])), file: memory, text: memory[headerSize:]}, nil
}

// Propose puts an entry at the end, in place of the last proposal.
func (l *Log) Propose(entry []byte) {
	if l.full = l.full || len(entry) > len(l.text)-l.kept; l.full {
		l.proposed = 0
		l.length.Store(uint64(l.kept) | cutShort)
		return
	}
	if l.proposed > 0 {
		l.length.Store(uint64(l.kept))
	}
	if end := headerSize + l.kept + len(entry); end > l.populated {
		// One call for many pages is far cheaper than a fault for each.
		const step = 256 << 10
		upTo := min((end/step+1)*step, LogSize)
		_ = unix.Madvise(l.file[l.populated:upTo], unix.MADV_POPULATE_WRITE)
		l.populated = upTo
	}
	l.proposed = copy(l.text[l.kept:], entry)
	l.length.Store(uint64(l.kept + l.proposed))
}

// Keep makes the last proposal final.
func (l *Log) Keep() { l.kept, l.proposed = l.kept+l.proposed, 0 }

// Add puts an entry at the end for good, in place of the last proposal.
func (l *Log) Add(entry []byte) {
	l.Propose(entry)
	l.Keep()
}

// Full reports whether an entry did not fit, after which none is taken.
func (l *Log) Full() bool { return l.full }

// ReadLog returns the text of a log whose writer has exited, and whether it was cut short.
func ReadLog(file *os.File) (text *io.SectionReader, cut bool, err error) {
	var header [headerSize]byte
	_, err = file.ReadAt(header[:], 0)
	length := binary.NativeEndian.Uint64(header[:])
	return io.NewSectionReader(file, headerSize, int64(min(length&^cutShort, LogSize-headerSize))), length&cutShort != 0, err
}
