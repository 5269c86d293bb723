package host

import (
	"io"
	"net"
	"os"
	"sync"

	"github.com/pihost/pihost/internal/shm"
)

// resources are the files of a run, and the goroutines that copy its streams.
type resources struct {
	files []io.Closer
	// err is the first failure to make one, after which the results are nil.
	err     error
	copying sync.WaitGroup
	// writing lets one writer serve as several streams.
	writing sync.Mutex
}

// own arranges for a new file to be closed.
func (r *resources) own(file *os.File, err error) *os.File {
	if err == nil {
		r.files = append(r.files, file)
	} else if r.err == nil {
		r.err = err
	}
	return file
}

func (r *resources) socketPair() (*net.UnixConn, *os.File) {
	ours, theirs, err := shm.SocketPair()
	if err == nil {
		r.files = append(r.files, ours)
	}
	return ours, r.own(theirs, err)
}

// close returns once all output has been copied. The children must have exited.
func (r *resources) close() {
	for _, file := range r.files {
		file.Close()
	}
	r.copying.Wait()
}

func (r *resources) input(reader io.Reader) *os.File {
	if file, ok := reader.(*os.File); ok {
		return file
	}
	if reader == nil {
		return r.own(os.Open(os.DevNull))
	}
	theirs, ours, err := os.Pipe()
	if err == nil {
		// Nobody waits for this: a reader cannot be interrupted.
		go func() {
			_, _ = io.Copy(ours, reader)
			ours.Close()
		}()
		r.own(ours, nil)
	}
	return r.own(theirs, err)
}

func (r *resources) fileFor(writer io.Writer) *os.File {
	if file, ok := writer.(*os.File); ok {
		return file
	}
	if writer == nil {
		return r.own(os.OpenFile(os.DevNull, os.O_WRONLY, 0))
	}
	ours, theirs, err := os.Pipe()
	if err == nil {
		r.copying.Go(func() {
			_, _ = io.Copy(lockedWriter{&r.writing, writer}, ours)
			ours.Close()
		})
	}
	return r.own(theirs, err)
}

type lockedWriter struct {
	mu     *sync.Mutex
	writer io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.writer.Write(p)
}
