package serve

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// awaitHost is for a backend that the user has started, as under a debugger. It
// takes from pihost what a child would inherit, and aims go-plugin's handshake at it.
func awaitHost(socket string) error {
	socket, err := filepath.Abs(socket)
	if err != nil {
		return err
	}
	// A debugger that restarts the backend leaves the last one's socket.
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(socket)
	}
	listener, err := listenPrivately(socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	fmt.Fprintf(os.Stderr, "waiting for: pihost run --backend %s GUEST\n", socket)
	conn, err := listener.AcceptUnix()
	if err != nil {
		return err
	}
	defer conn.Close()
	var variables []string
	if err := json.NewDecoder(conn).Decode(&variables); err != nil {
		return err
	}
	for _, pair := range variables {
		key, value, _ := strings.Cut(pair, "=")
		os.Setenv(key, value)
	}
	if hostConnection, err = conn.File(); err == nil {
		os.Stdout = hostConnection
	}
	return err
}

// hostConnection stays open until the process ends, which is how pihost learns of that.
var hostConnection *os.File

// listenPrivately makes a socket that only this user can reach.
func listenPrivately(socket string) (*net.UnixListener, error) {
	defer syscall.Umask(syscall.Umask(0o077))
	return net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
}
