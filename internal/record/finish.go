package record

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/pihost/pihost/internal/observe"
	"github.com/pihost/pihost/internal/pitext"
)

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
	return errors.Join(err, tooLong)
}
