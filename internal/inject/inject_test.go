package inject

import (
	"strings"
	"testing"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Fault{
		"ABORT@piextusmenqueuememadvise":               {Action: Abort, Call: spec.USMEnqueueMemAdvise, Nth: 1},
		" oom@piextUSMDeviceAlloc:3 ":                  {Code: abi.ErrOutOfHostMemory, Call: spec.USMDeviceAlloc, Nth: 3},
		"error=-30@piQueueFinish":                      {Code: abi.ErrInvalidValue, Call: spec.QueueFinish, Nth: 1},
		"error=PI_ERROR_INVALID_QUEUE@piQueueFinish:2": {Code: abi.ErrInvalidQueue, Call: spec.QueueFinish, Nth: 2},
		"error=invalid_queue@piQueueFinish":            {Code: abi.ErrInvalidQueue, Call: spec.QueueFinish, Nth: 1},
		"stall=2s@piEventsWait":                        {Action: Stall, Duration: 2 * time.Second, Call: spec.EventsWait, Nth: 1},
	} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
	for text, cause := range map[string]string{
		"abort":                    "ACTION@CALL",
		"abort@piNothing":          `"pinothing" is not a PI call`,
		"abort@pihostResumeWait":   "is not a PI call",
		"abort@piQueueFinish:0":    "count from 1",
		"error=0@piQueueFinish":    "not an error code",
		"stall=soon@piQueueFinish": "not a time",
		"explode@piQueueFinish":    "not abort, oom",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}
