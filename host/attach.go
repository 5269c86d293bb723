package host

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A backend that the user has started with --listen is reached through a
// stand-in, which is started, watched and killed as any backend is. It gives
// the backend go-plugin's variables, passes on its handshake, and exits with it.

const standInRole = "stand-in"

// debuggerPatience replaces the time limits on a backend that may be at a breakpoint.
const debuggerPatience = 24 * time.Hour

// isListening reports whether an entry of [Config.Backends] names a socket.
func isListening(entry string) bool {
	path, _, _ := cutSettings(entry)
	if !strings.Contains(path, "/") {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}

func standInCommand(socket string) (*exec.Cmd, error) {
	socket, err := filepath.Abs(socket)
	cmd := self(standInRole)
	cmd.Args = append(cmd.Args, socket)
	return cmd, err
}

func standIn(socket string) {
	conn, err := net.Dial("unix", socket)
	if err == nil {
		err = json.NewEncoder(conn).Encode(inherit("PLUGIN_", "PIHOST_BACKEND="))
	}
	if err == nil {
		_, err = io.Copy(os.Stdout, conn)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Fprintln(os.Stderr, "the backend at", socket, "has gone; its output is where it was started")
	os.Exit(0)
}
