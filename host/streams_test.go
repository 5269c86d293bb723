package host_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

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
