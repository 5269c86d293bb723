package host

import (
	"io"
	"net"
	"os"

	"github.com/pihost/pihost/internal/shm"
)

// resources are files that are closed together.
type resources struct {
	files []io.Closer
	// err is the first failure to make one, after which the results are nil.
	err error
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

func (r *resources) close() {
	for _, file := range r.files {
		file.Close()
	}
}
