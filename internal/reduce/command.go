package reduce

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/pihost/pihost/internal/pitext"
)

// Command is a user's test. It gets a candidate's path in place of each word
// "{}", or else after its last word, and exits with 0 if the failure is there.
type Command struct {
	Words   []string
	Timeout time.Duration
}

// Run returns nil if the command finds the failure in the candidate. Its output goes to output, if that is not nil.
func (c Command) Run(ctx context.Context, candidate *pitext.Program, output io.Writer) error {
	folder, err := os.MkdirTemp("", "pihost-reduce")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "candidate.pi")
	if err := os.WriteFile(path, candidate.Format(), 0o600); err != nil {
		return err
	}
	words := slices.Clone(c.Words)
	if !slices.Contains(words, "{}") {
		words = append(words, "{}")
	}
	for i := range words {
		if words[i] == "{}" {
			words[i] = path
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("no answer within %v", c.Timeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	// In a group of its own, a script can be stopped with all that it has started.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// What a script leaves running may keep the output open.
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, time.Second
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay):
		return nil
	default:
		return err
	}
}

// Test is the [Test] that runs the command.
func (c Command) Test(ctx context.Context, candidate *pitext.Program) bool {
	return c.Run(ctx, candidate, nil) == nil
}
