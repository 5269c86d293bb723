package shm

import (
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// SendFiles passes descriptors to the process at the other end of a socket.
func SendFiles(conn *net.UnixConn, files ...*os.File) error {
	fds := make([]int, len(files))
	for i, file := range files {
		var err error
		if fds[i], err = descriptor(file); err != nil {
			return err
		}
	}
	_, _, err := conn.WriteMsgUnix([]byte{0}, unix.UnixRights(fds...), nil)
	return err
}

// ReceiveFiles takes the descriptors of one SendFiles, which must be count.
func ReceiveFiles(conn *net.UnixConn, count int) ([]*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4*count))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil {
		return nil, err
	}
	var fds []int
	for i := range messages {
		if rights, err := unix.ParseUnixRights(&messages[i]); err == nil {
			fds = append(fds, rights...)
		}
	}
	if len(fds) != count {
		for _, fd := range fds {
			_ = unix.Close(fd)
		}
		return nil, fmt.Errorf("got %d descriptors, want %d", len(fds), count)
	}
	files := make([]*os.File, count)
	for i, fd := range fds {
		files[i] = os.NewFile(uintptr(fd), "received")
	}
	return files, nil
}

// SocketPair returns a connection and the file of its other end, for a child process.
func SocketPair() (*net.UnixConn, *os.File, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	theirs := os.NewFile(uintptr(fds[1]), "socket")
	conn, err := Conn(os.NewFile(uintptr(fds[0]), "socket"))
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn, theirs, nil
}

// Conn turns the file of a Unix socket into a connection, and closes the file.
func Conn(socket *os.File) (*net.UnixConn, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// Redirect makes descriptor fd refer to file.
func Redirect(fd int, file *os.File) error {
	from, err := descriptor(file)
	if err != nil {
		return err
	}
	return unix.Dup3(from, fd, 0)
}

// descriptor is file.Fd, which would make a file that others share blocking.
func descriptor(file *os.File) (fd int, err error) {
	raw, err := file.SyscallConn()
	if err == nil {
		err = raw.Control(func(number uintptr) { fd = int(number) })
	}
	return fd, err
}
