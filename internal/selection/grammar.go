package selection

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pihost/pihost/abi"
)

const (
	wildcard  = "*"
	anyNumber = -1
	// hostDevice is the device that SYCL 1.2.1 had beside its backends. Old
	// filters still name it, and it matches nothing.
	hostDevice = "host"
)

var (
	selectorBackends = []string{"opencl", "level_zero", "cuda", "hip", "esimd_emulator", "native_cpu", "offload", wildcard}
	selectorKinds    = []string{"cpu", "gpu", "fpga"}
	filterBackends   = []string{hostDevice, "opencl", "level_zero", "cuda", "hip", "esimd_emulator", "native_cpu", wildcard}
	filterKinds      = []string{hostDevice, "cpu", "gpu", "acc", wildcard}
)

// BackendName is what filters call a native API.
func BackendName(api abi.Backend) string {
	switch api {
	case abi.BackendLevelZero:
		return "level_zero"
	case abi.BackendOpenCL:
		return "opencl"
	case abi.BackendCUDA:
		return "cuda"
	case abi.BackendHIP:
		return "hip"
	case abi.BackendESIMD:
		return "esimd_emulator"
	case abi.BackendNativeCPU:
		return "native_cpu"
	}
	return "unknown"
}

// KindName is what ONEAPI_DEVICE_SELECTOR calls a type of device.
func KindName(kind abi.DeviceType) string {
	switch kind &^ abi.DeviceTypeDefault {
	case abi.DeviceTypeCPU:
		return "cpu"
	case abi.DeviceTypeGPU:
		return "gpu"
	case abi.DeviceTypeAcc:
		return "fpga"
	}
	return "custom"
}

// rule matches the devices that agree with all of its fields.
type rule struct {
	text          string
	backend, kind string
	number        int
	subDevice     bool
}

func (r rule) matches(api abi.Backend, d Device) bool {
	return !r.subDevice &&
		(r.backend == wildcard || r.backend == BackendName(api)) &&
		(r.kind == wildcard || r.kind == KindName(d.Info.Type)) &&
		(r.number == anyNumber || r.number == d.Number)
}

func (r rule) namesHost() bool { return r.backend == hostDevice || r.kind == hostDevice }

// fields splits text at sep, and drops the space around each field and the empty ones.
func fields(text, sep string) []string {
	var kept []string
	for field := range strings.SplitSeq(text, sep) {
		if field = strings.TrimSpace(field); field != "" {
			kept = append(kept, field)
		}
	}
	return kept
}

func parseNumber(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 31)
	return int(n), err == nil
}

// parseSelector reads ONEAPI_DEVICE_SELECTOR: [!]backend:pick,pick;...
func parseSelector(value string) (filter, error) {
	var f filter
	terms := fields(value, ";")
	if len(terms) == 0 {
		return f, errors.New("it holds no rule, such as cuda:*")
	}
	for _, term := range terms {
		body, discards := strings.CutPrefix(term, "!")
		rules, err := parseTerm(body)
		switch {
		case err != nil:
			return f, err
		case discards:
			f.discard = append(f.discard, rules...)
		case len(f.discard) > 0:
			return f, fmt.Errorf("%q follows a rule with \"!\", and those must come last", term)
		default:
			f.accept = append(f.accept, rules...)
		}
	}
	return f, nil
}

func parseTerm(term string) ([]rule, error) {
	backend, list, _ := strings.Cut(term, ":")
	backend = strings.TrimSpace(backend)
	if !slices.Contains(selectorBackends, backend) {
		return nil, fmt.Errorf("unknown backend %q: a rule is BACKEND:DEVICES, and the backends are %s", backend, strings.Join(selectorBackends, ", "))
	}
	picks := fields(list, ",")
	if len(picks) == 0 {
		return nil, fmt.Errorf("%q is incomplete: name its devices, as in %s:* or %[2]s:gpu", term, backend)
	}
	rules := make([]rule, len(picks))
	for i, pick := range picks {
		rules[i] = rule{text: backend + ":" + pick, backend: backend, kind: wildcard, number: anyNumber}
		if err := rules[i].setPick(pick); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func (r *rule) setPick(pick string) error {
	if slices.Contains(selectorKinds, pick) {
		r.kind = pick
		return nil
	}
	if strings.Contains(pick, ":") {
		return fmt.Errorf("%q has a second colon: a rule is BACKEND:DEVICES, and \";\" separates rules", r.text)
	}
	parts := strings.Split(pick, ".")
	if len(parts) > 3 {
		return fmt.Errorf("%q goes deeper than a sub-sub-device", pick)
	}
	for i, part := range parts {
		n, isNumber := parseNumber(part)
		switch {
		case !isNumber && part != wildcard:
			return fmt.Errorf("unknown device %q: use %s, a number or *", pick, strings.Join(selectorKinds, ", "))
		case isNumber && i == 0:
			r.number = n
		case isNumber && parts[i-1] == wildcard:
			return fmt.Errorf("%q has a number after a *, where only a * may follow", pick)
		}
	}
	r.subDevice = len(parts) > 1
	return nil
}

// parseDeviceFilter reads SYCL_DEVICE_FILTER: backend:kind:number,... with any field left out.
func parseDeviceFilter(value string) (filter, error) {
	var f filter
	for _, entry := range fields(value, ",") {
		r := rule{text: entry, number: anyNumber}
		rest := fields(entry, ":")
		r.backend, rest = takeName(rest, filterBackends)
		r.kind, rest = takeName(rest, filterKinds)
		if r.kind == "acc" {
			r.kind = KindName(abi.DeviceTypeAcc)
		}
		if len(rest) > 0 {
			if n, ok := parseNumber(rest[0]); ok {
				r.number, rest = n, rest[1:]
			}
		}
		if len(rest) > 0 {
			return f, fmt.Errorf("cannot place %q: an entry is BACKEND:KIND:NUMBER, any of them optional, with the backends %s and the kinds %s",
				rest[0], strings.Join(filterBackends, ", "), strings.Join(filterKinds, ", "))
		}
		f.accept = append(f.accept, r)
	}
	return f, nil
}

// takeName consumes the first field if it contains one of names, as
// ext_oneapi_cuda contains cuda. Otherwise the field is taken as left out.
func takeName(fields, names []string) (name string, rest []string) {
	for _, name := range names {
		if len(fields) > 0 && strings.Contains(fields[0], name) {
			return name, fields[1:]
		}
	}
	return wildcard, fields
}
