package runner

import (
	"os"
	"slices"

	"github.com/pihost/pihost/internal/control"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/observe"
	"github.com/pihost/pihost/internal/record"
	"github.com/pihost/pihost/internal/session"
	"github.com/pihost/pihost/internal/timeline"
)

// observers are what the job asks to have written of the run.
type observers struct {
	recording record.Config
	recorder  *record.Recorder
	timeline  timeline.Logger
}

// openObservers opens all that they need, on the goroutine that will run the guest.
func openObservers(job *Job, memory []byte, memoryFile *os.File, views *mirror.Views) (o observers, err error) {
	if job.Timeline {
		o.timeline.Log, err = observe.OpenLog(inherited(TimelineFile))
	}
	if job.Record && err == nil {
		o.recording = record.Config{MemoryFile: memoryFile, Views: views, Watcher: record.NewWatcher(memory)}
		o.recording.Log, err = observe.OpenLog(inherited(RecordFile))
	}
	return o, err
}

func (o *observers) attach(s *session.Session, p program, backends []control.Started) (err error) {
	if o.timeline.Log != nil {
		s.Observe(o.timeline)
	}
	if o.recording.Log == nil {
		return nil
	}
	o.recording.Guest = s
	o.recording.Steps = !slices.ContainsFunc(backends, func(b control.Started) bool { return !b.Steps })
	if text, ok := p.(textProgram); ok {
		o.recording.Note = text.Note
	}
	o.recorder, err = record.New(o.recording)
	s.Observe(o.recorder)
	return err
}

// guestEnded comes before the commands that the guest left behind are run.
func (o *observers) guestEnded() {
	if o.recorder != nil {
		o.recorder.Close()
	}
}
