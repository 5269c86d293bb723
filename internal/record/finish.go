package record

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/pihost/pihost/internal/observe"
	"github.com/pihost/pihost/internal/pitext"
)

// ErrInDoubt is what [Finish] returns for a file that is whole, but may take some of the guest's bytes for a command's or the reverse.
var ErrInDoubt = errors.New(`the guest's writes could not be told from those of a running command, so a replay may differ: see the lines that say "` + doubtMark + `"`)

// Finish writes the whole .pi file from the log of a runner that has exited,
// however it did. It copies the log unread. about and ending become comments.
func Finish(w io.Writer, log *os.File, options []pitext.Option, about, ending string) error {
	text, cut, err := observe.ReadLog(log)
	if err != nil {
		return err
	}
	var tooLong error
	if cut {
		tooLong = errors.New("the recording stops before the run did: it reached the limit of 1 GiB")
		ending = tooLong.Error()
	}
	const longestEnding = 64 << 10
	head := append((&pitext.Program{Options: options}).Format(), pitext.Comment(about)...)
	tail := pitext.Comment(ending[:min(len(ending), longestEnding)])
	if buffer, ok := w.(*bytes.Buffer); ok {
		buffer.Grow(len(head) + int(text.Size()) + len(tail) + bytes.MinRead)
	}
	_, err = io.Copy(w, io.MultiReader(bytes.NewReader(head), text, bytes.NewReader(tail)))
	doubted, readErr := observe.IsDoubted(log)
	if err = errors.Join(err, readErr, tooLong); err == nil && doubted {
		return ErrInDoubt
	}
	return err
}
