package suite

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/plain"
)

// attempt runs one cell with one seed.
func (o *Options) attempt(ctx context.Context, cell Result, seed uint64) Result {
	start, c := time.Now(), cell.test
	config := cell.target.configure(c.configure(o.Config))
	config.Seed = seed
	if !cell.Simulated {
		config.Pool = o.pool
	}
	limit := cmp.Or(c.timeout, o.Timeout)

	output := newTranscript(c.output)
	result, err := c.execute(ctx, config, limit, output)
	var missing []string
	cell.Output, missing = output.end()
	if err != nil {
		cell.Status, cell.Reason = Error, err.Error()
	} else {
		cell.judge(result, missing, limit)
	}
	if o.Seeds > 1 && cell.Simulated && cell.Status.Bad() && err == nil {
		cell.Reason = fmt.Sprintf("with seed %d, %s", seed, cell.Reason)
	}
	cell.Seed, cell.Seconds, cell.Replay = seed, time.Since(start).Seconds(), o.replay(&cell, config, limit)
	return cell
}

// execute writes pihost's own messages to output as well as the guest's.
func (c *Case) execute(ctx context.Context, config host.Config, limit time.Duration, output io.Writer) (host.Result, error) {
	maxSize := int64(config.Limits.WithDefaults().ModuleSize)
	module, err := c.guest.read(maxSize)
	if err != nil {
		return host.Result{}, err
	}
	if c.stdin.name != "" {
		input, err := c.stdin.read(maxSize)
		if err != nil {
			return host.Result{}, err
		}
		config.Stdin = bytes.NewReader(input)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	config.Stdout, config.Stderr = output, output
	result, err := host.Run(ctx, module, config)
	for _, finding := range result.Findings {
		lines := finding.Lines()
		if finding.Warning {
			lines[0] = "warning: " + finding.Message
		}
		fmt.Fprintf(output, "pihost: %s\n", strings.Join(lines, "\n"))
	}
	if err == nil && result.Verdict != host.Exited && result.Verdict != host.Faulted {
		fmt.Fprintf(output, "pihost: %s\n", result.Message)
	}
	return result, err
}

// endingOf goes by the verdict, since a guest can exit with any status.
func endingOf(result host.Result, limit time.Duration) (_ Ending, inWords string) {
	switch {
	case result.Verdict == host.BackendDied:
		return BackendDied, "the backend died"
	case result.Verdict == host.Trapped:
		return Trapped, "the guest trapped"
	case result.Verdict == host.Faulted:
		return Faulted, "a check found a fault"
	case result.Verdict == host.TimedOut:
		return TimedOut, fmt.Sprintf("the time limit of %v ran out", limit)
	case result.ExitCode != 0:
		return Failed, fmt.Sprintf("the guest exited with status %d", result.ExitCode)
	}
	return Passed, "the guest passed"
}

func (r *Result) judge(result host.Result, missingOutput []string, limit time.Duration) {
	r.Ending, r.Reason = endingOf(result, limit)
	r.Findings = result.Findings
	switch {
	case r.Ending != r.Expected:
		r.Status = Fail
		if r.Ending == Passed {
			r.Status = UnexpectedPass
		}
		if r.Expected != Passed {
			r.Reason += fmt.Sprintf(", but the test expects %q", r.Expected)
		}
	case len(missingOutput) > 0:
		r.Status = Fail
		r.Reason += fmt.Sprintf(", but the output lacks %q", missingOutput[0])
	case r.Ending == Passed:
		r.Status, r.Reason = Pass, ""
	default:
		r.Status = ExpectedFailure
	}
}

// replay prefers `pihost run`, which takes flags such as --trace. A built-in guest has no file to give it.
func (o *Options) replay(cell *Result, config host.Config, limit time.Duration) string {
	c, t := cell.test, cell.target
	words := []string{"pihost", "run"}
	if c.guest.builtin() {
		words = []string{"pihost", "test", "-v", "--run", "^" + regexp.QuoteMeta(c.Name) + "$"}
		config.Reverted, config.Inject, config.Env = o.Config.Reverted, o.Config.Inject, nil
	}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, value)
			}
		}
	}
	if t.backend == host.Mock && !t.inline {
		add("--profile", t.Name)
	} else {
		add("--backend", t.backend)
	}
	if t.Simulated {
		add("--seed", fmt.Sprint(config.Seed))
	}
	add("--device", config.Filters.Device)
	add("--shared", string(config.Shared))
	words = append(words, o.Flags...)
	add("--revert", config.Reverted...)
	add("--inject", config.Inject...)
	add("--env", config.Env...)
	if config.Sync {
		words = append(words, "--sync")
	}
	if config.Raw {
		words = append(words, "--raw")
	}
	if !config.Check {
		words = append(words, "--check=false")
	}
	add("--timeout", limit.String())
	if c.guest.builtin() {
		return plain.Command(words)
	}
	words = append(words, c.asks.overruled(config)...)
	if strings.HasPrefix(c.guest.path(), "-") {
		words = append(words, "--")
	}
	command := plain.Command(slices.Concat(words, []string{c.guest.path()}, c.args))
	if c.stdin.name != "" {
		command += " < " + plain.Command([]string{c.stdin.path()})
	}
	return command
}
