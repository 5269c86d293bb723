// Package inject reads the faults that `--inject` asks for.
package inject

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

// Action is what a fault does.
type Action uint8

// The actions.
const (
	Fail  Action = iota // the call returns Code
	Stall               // the backend does nothing for Duration
	Abort               // the backend dies
)

// Fault is one injection.
type Fault struct {
	Action   Action
	Code     abi.Result
	Duration time.Duration
	Call     spec.CallID
	// Nth counts the calls of that kind from 1.
	Nth uint64
}

// Parse reads ACTION@CALL[:N], in any letter case, where ACTION is abort, oom, error=CODE or stall=DURATION.
func Parse(text string) (Fault, error) {
	fault, err := parse(strings.ToLower(strings.TrimSpace(text)))
	if err != nil {
		return Fault{}, fmt.Errorf("cannot inject %q: %w", text, err)
	}
	return fault, nil
}

func parse(text string) (f Fault, err error) {
	action, target, ok := strings.Cut(text, "@")
	if !ok {
		return f, errors.New("write ACTION@CALL or ACTION@CALL:N, as in abort@piextUSMEnqueueMemAdvise")
	}
	name, nth, counted := strings.Cut(target, ":")
	index := slices.IndexFunc(spec.Calls, func(c spec.Call) bool { return strings.EqualFold(c.Name, name) && !c.Quiet })
	if f.Call = spec.CallID(index); index < 0 {
		return f, fmt.Errorf("%q is not a PI call", name)
	}
	if f.Nth = 1; counted {
		if f.Nth, err = strconv.ParseUint(nth, 10, 64); err != nil || f.Nth == 0 {
			return f, fmt.Errorf("%q is not a count from 1", nth)
		}
	}
	switch verb, value, valued := strings.Cut(action, "="); {
	case verb == "abort" && !valued:
		f.Action = Abort
	case verb == "oom" && !valued:
		f.Code = abi.ErrOutOfHostMemory // what the CUDA backend gives for device memory too
	case verb == "error":
		f.Code, err = parseCode(value)
	case verb == "stall":
		f.Action = Stall
		if f.Duration, err = time.ParseDuration(value); err != nil || f.Duration <= 0 {
			err = fmt.Errorf("%q is not a time such as 200ms", value)
		}
	default:
		err = fmt.Errorf("%q is not abort, oom, error=CODE or stall=TIME", action)
	}
	return f, err
}

func parseCode(text string) (abi.Result, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	if named, ok := spec.Results.Find(text); ok {
		number, err = named.Number, nil
	}
	if err != nil || number >= 0 {
		return 0, fmt.Errorf("%q is not an error code such as -30 or PI_ERROR_INVALID_VALUE", text)
	}
	return abi.Result(number), nil
}
