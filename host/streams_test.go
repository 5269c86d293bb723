package host_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
)

func TestAFailingStreamFailsTheRun(t *testing.T) {
	broken := errors.New("the connection was lost")
	closed, writer := io.Pipe()
	closed.CloseWithError(broken)
	for name, config := range map[string]host.Config{
		"input":          {Args: []string{"probe", "echo"}, Stdin: io.MultiReader(strings.NewReader("half"), iotest.ErrReader(broken))},
		"short output":   {Args: []string{"probe", "clock"}, Stdout: writer},
		"endless output": {Args: []string{"probe", "flood"}, Stdout: writer},
		"trace":          {Args: []string{"probe", "fill", "1"}, Trace: writer},
	} {
		config.Backends = []string{host.Mock}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		if result, err := host.Run(ctx, probe(t), config); result.Verdict != host.NotRun || !errors.Is(err, broken) {
			t.Errorf("%s: got %v, %v", name, result.Verdict, err)
		}
		cancel()
	}
}

func TestOneWriterForBothStreamsKeepsTheirOrder(t *testing.T) {
	var both, want strings.Builder
	for i := range 500 {
		fmt.Fprintln(&want, i)
	}
	guesttest.Unchecked.Run(t, probe(t), host.Config{Args: []string{"probe", "alternate", "500"}, Stdout: &both, Stderr: &both}).MustSucceed(t)
	if both.String() != want.String() {
		t.Errorf("got %q", &both)
	}
}

func TestAGuestEndsWhenNobodyReadsItsOutput(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	module := probe(t)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	result, _ := host.Run(ctx, module, host.Config{Backends: []string{host.Mock}, Args: []string{"probe", "flood"}, Stdout: writer})
	if result.Status() != 128+int(unix.SIGPIPE) {
		t.Errorf("status %d %s", result.Status(), result.Message)
	}
}

func TestAGuestOnlyAddsToItsOutput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	fmt.Fprint(log, "earlier")
	guesttest.Unchecked.Run(t, probe(t), host.Config{Args: []string{"probe", "truncate"}, Stdout: log})
	if text := readFile(t, path); text != "earlier" {
		t.Errorf("the log holds %q", text)
	}
}

func TestAGuestLeavesItsStreamsBlocking(t *testing.T) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		t.Fatal(err)
	}
	reader, writer := os.NewFile(uintptr(ends[0]), "reader"), os.NewFile(uintptr(ends[1]), "writer")
	defer reader.Close()
	defer writer.Close()
	guesttest.Unchecked.Run(t, probe(t), host.Config{Args: []string{"probe", "clock"}, Stdin: reader, Stdout: writer}).MustSucceed(t)
	for _, end := range ends {
		if flags, err := unix.FcntlInt(uintptr(end), unix.F_GETFL, 0); err != nil || flags&unix.O_NONBLOCK != 0 {
			t.Errorf("an end of the pipe has the flags %#o, %v", flags, err)
		}
	}
}
