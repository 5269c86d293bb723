package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pihost/pihost/internal/observe"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/record"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/timeline"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock/profile"
)

// The kinds of warning about [Config.Record] and [Config.Timeline].
const (
	// OutputNotice is for one that could not be written in full.
	OutputNotice = "output"
	// DoubtNotice is for a whole recording whose replay may differ from the run.
	DoubtNotice = "in-doubt"
)

// logs are where the runner writes for [Config.Record] and [Config.Timeline].
type logs struct {
	// Each is nil unless it is asked for.
	recording, timeline *os.File
	// backends names those that the guest got.
	backends []string
}

func (l *logs) create(c *Config) (err error) {
	if c.Record != nil {
		l.recording, err = shm.Create("recording", observe.LogSize)
	}
	if c.Timeline != nil && err == nil {
		l.timeline, err = shm.Create("timeline", observe.LogSize)
	}
	return err
}

// writeLogs finishes the recording and the timeline, however the runner ended.
func (r *run) writeLogs() {
	defer r.logs.recording.Close()
	defer r.logs.timeline.Close()
	end := &r.result
	warn := func(what string, err error) {
		if errors.Is(err, record.ErrInDoubt) {
			r.keep(plugins.Finding{Kind: DoubtNotice, Warning: true, Message: "in the recording, " + err.Error()})
		} else if err != nil {
			r.keep(plugins.Finding{Kind: OutputNotice, Warning: true, Message: fmt.Sprintf("the %s is incomplete: %v", what, err)})
		}
	}
	if end.Verdict == NotRun {
		return
	}
	if r.logs.recording != nil {
		ending := fmt.Sprintf("The run ended with status %d. %s", end.Status(), end.Message)
		warn("recording", record.Finish(r.config.Record, r.logs.recording, r.options(), r.about(), ending))
	}
	if r.logs.timeline != nil {
		warn("timeline", timeline.Draw(r.config.Timeline, r.logs.timeline, end.Findings, end.Simulated))
	}
}

func (r *run) about() string {
	kind := "hardware"
	if r.result.Simulated {
		kind = "simulated"
	}
	return fmt.Sprintf("Recorded from %s on %s (%s).", cmp.Or(r.config.guestName(), "a guest"), strings.Join(r.logs.backends, " and "), kind)
}

// options are those that make `pihost run` set a run up as this one was.
func (r *run) options() (options []pitext.Option) {
	c := &r.config
	add := func(name string, wanted bool, values ...string) {
		for _, value := range values {
			if wanted {
				options = append(options, pitext.Option{Name: name, Value: value})
			}
		}
	}
	machine := cmp.Or(string(c.Profile), profile.Default)
	for _, name := range profile.Names() {
		if text, _ := profile.Read(name); bytes.Equal(text, c.Profile) {
			machine = name
		}
	}
	device := cmp.Or(c.Filters.Device, c.Filters.OneAPIDeviceSelector)
	add("profile", slices.Equal(r.logs.backends, []string{Mock}), machine)
	add("device", device != "", device)
	add("seed", c.Seed != 0, strconv.FormatUint(c.Seed, 10))
	add("check", !c.Check, "false")
	add("sync", c.Sync && len(c.Reverted) == 0, "true")
	add("shared", c.Shared != plugins.SharedDefault, string(c.Shared))
	add("revert", true, c.Reverted...)
	add("inject", true, c.Inject...)
	return options
}
