package importer

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi/spec"
)

// urRecord is a call of SYCL_UR_TRACE. It keeps its text with no spaces, so a line may be wrapped anywhere.
type urRecord struct {
	line int
	name string
	text []byte
	// lines counts those that it has taken.
	lines int
}

var (
	// linePrefix is what CI systems, lit, ctest and mail put before each line.
	linePrefix = regexp.MustCompile(`^(\s*(\d{4}-\d\d-\d\d[T ][\d:.,]+Z?|\d\d:\d\d:[\d.]+|\d+:\s|\[[^\]]*[:\s][^\]]*\]|#\s\||[>|+]+\s))*`)
	logMessage = regexp.MustCompile(`<\w+>\[\w+\]`)
)

// A record that has not ended after so many lines never will.
const maxURLines = 1000

func (r *urRecord) add(line string) bool {
	if r.lines++; r.lines > 1 && logMessage.MatchString(line) {
		return true
	} else if r.lines > 1 {
		line = line[len(linePrefix.FindString(line)):]
	}
	r.text = slices.Grow(r.text, len(line))
	for i := range len(line) {
		if line[i] > ' ' {
			r.text = append(r.text, line[i])
		}
	}
	const tail = 100
	ended := bytes.HasSuffix(r.text, []byte(";")) && bytes.Contains(r.text[max(0, len(r.text)-tail):], []byte("->UR_RESULT_"))
	return !ended && r.lines < maxURLines
}

func (r *urRecord) hasFields() bool { return bytes.Contains(r.text, []byte("(.")) }

// urCalls has PI's call for each of UR's that has another name.
var urCalls = map[string]spec.CallID{
	"urContextCreate": spec.ContextCreate, "urQueueCreate": spec.QueueCreate, "urQueueFinish": spec.QueueFinish, "urQueueFlush": spec.QueueFlush,
	"urQueueRetain": spec.QueueRetain, "urQueueRelease": spec.QueueRelease,
	"urUSMHostAlloc": spec.USMHostAlloc, "urUSMDeviceAlloc": spec.USMDeviceAlloc, "urUSMSharedAlloc": spec.USMSharedAlloc, "urUSMFree": spec.USMFree,
	"urEnqueueUSMMemcpy": spec.USMEnqueueMemcpy, "urEnqueueUSMMemcpy2D": spec.USMEnqueueMemcpy2D,
	"urEnqueueUSMFill": spec.USMEnqueueFill, "urEnqueueUSMFill2D": spec.USMEnqueueFill2D,
	"urEnqueueUSMPrefetch": spec.USMEnqueuePrefetch, "urEnqueueUSMAdvise": spec.USMEnqueueMemAdvise,
	"urKernelCreate": spec.KernelCreate, "urEnqueueKernelLaunch": spec.EnqueueKernelLaunch, "urEnqueueKernelLaunchWithArgsExp": spec.EnqueueKernelLaunch,
	"urEnqueueEventsWait": spec.EnqueueEventsWait, "urEnqueueTimestampRecordingExp": spec.EnqueueTimestampRecordingExp,
	"urEnqueueEventsWaitWithBarrier": spec.EnqueueEventsWaitWithBarrier, "urEnqueueEventsWaitWithBarrierExt": spec.EnqueueEventsWaitWithBarrier,
	"urEventWait": spec.EventsWait, "urEventGetInfo": spec.EventGetInfo, "urEventRetain": spec.EventRetain, "urEventRelease": spec.EventRelease,
}

// urFields has PI's parameter for each of UR's that has another name. "out" is what the call gives.
var urFields = map[string]string{
	"hContext": "context", "hDevice": "device", "hQueue": "queue", "hKernel": "kernel", "hEvent": "event",
	"phContext": "out", "phQueue": "out", "phKernel": "out", "phEvent": "out", "ppMem": "out",
	"pMem": "ptr", "pDst": "dst", "pSrc": "src", "dstPitch": "dst_pitch", "srcPitch": "src_pitch", "align": "alignment", "patternSize": "pattern_size",
	"numEventsInWaitList": "num_events", "numEvents": "num_events", "phEventWaitList": "wait_list", "pKernelName": "name",
	"workDim": "work_dim", "pGlobalWorkSize": "global_size", "pLocalWorkSize": "local_size", "pPropValue": "value",
}

func (r *urRecord) call() call {
	c := call{line: r.line, logged: r.name, name: r.name}
	id, known := urCalls[r.name]
	if known {
		c.name = id.String()
	}
	text, result, ended := cutLast(string(r.text), ")->")
	if c.result = word(result); !ended || c.result == "" {
		c.damage = "the log shows only a part of it, as after a crash"
	}
	if !known && !isCommand(r.name) {
		return c
	}
	// The fields of nested structures stand beside the arguments. Their types are not needed, and may be wrong.
	c.args = make([]field, 0, strings.Count(text, "="))
	for written := range strings.SplitSeq(text, ".") {
		name, text, isField := strings.Cut(written, "=")
		if isField {
			c.args = append(c.args, field{cmp.Or(urFields[name], name), urValue(text)})
		}
	}
	if id == spec.EventsWait {
		c.args = append(c.args, field{"events", c.arg("wait_list")})
	}
	c.out = address(c.arg("out").first())
	return c
}

// urValue reads "TEXT", "TEXT(ITEM)" or "TEXT{ITEM,ITEM}", and ignores what follows.
func urValue(text string) value {
	end := strings.IndexAny(text, "({[,})")
	if end < 0 {
		return value{text: text}
	}
	v := value{text: text[:end]}
	if strings.ContainsRune("({[", rune(text[end])) {
		items := strings.TrimLeft(text[end:], "({[")
		if closing := strings.IndexAny(items, ")}]"); closing >= 0 {
			items = items[:closing]
		}
		v.items = strings.FieldsFunc(items, func(r rune) bool { return r == ',' })
	}
	return v
}
