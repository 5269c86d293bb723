package spec

import "slices"

// params is a run of parameters. The functions here are the words in which
// calls.go is written.
type params []Param

func arg(name string, t *Type) params { return params{{Name: name, Type: t}} }
func in(name string, t *Type) params  { return params{{Name: name, Type: t, Mode: In}} }
func out(name string, t *Type) params { return params{{Name: name, Type: t, Mode: Out}} }

func (p params) with(change func(*Param)) params {
	change(&p[0])
	return p
}

func (p params) of(count string) params { return p.with(func(p *Param) { p.Count = count }) }
func (p params) by(check string) params { return p.with(func(p *Param) { p.Check = check }) }
func (p params) optional() params       { return p.with(func(p *Param) { p.Optional = true }) }
func (p params) cleared() params        { return p.with(func(p *Param) { p.Cleared = true }) }
func (p params) kept() params           { return p.with(func(p *Param) { p.Kept = true }) }

// the is a handle named after its type.
func the(t *Type) params {
	if t == commandBuffer {
		return arg("command_buffer", t)
	}
	return arg(t.Noun, t)
}

func properties(t *Type) params {
	return params{{Name: "properties", Type: t, Mode: In, Terminated: true, Optional: true}}
}

// list is a count followed by that many inputs.
func list(name string, t *Type) params {
	return slices.Concat(arg("num_"+name, u32), in(name, t).of("num_"+name))
}

// listing asks for up to num_entries handles and for how many there are.
func listing(name string, t *Type) params {
	return slices.Concat(arg("num_entries", u32).kept(), out(name, t).of("num_entries").optional(), out("num_"+name, u32).optional())
}

func query(keys *Enum) params {
	return slices.Concat(arg("key", &keys.Type), arg("size", size), out("value", bytes).of("size").optional(), out("size_ret", size).optional())
}

func notify(t *Type) params { return slices.Concat(arg("notify", t), arg("user_data", opaque)) }

var (
	waitList = slices.Concat(arg("num_events", u32), in("wait_list", event).of("num_events").by("waitList"), out("event", event).optional())
	syncList = slices.Concat(arg("num_points", u32), in("sync_points", syncPoint).of("num_points").by("syncList"), out("sync_point", syncPoint).optional())
	ndRange  = slices.Concat(
		arg("work_dim", u32).by("dimensions"),
		in("global_offset", size).of("work_dim").optional(),
		in("global_size", size).of("work_dim"),
		in("local_size", size).of("work_dim").optional())
	pattern    = slices.Concat(in("pattern", bytes).of("pattern_size"), arg("pattern_size", size))
	rectangle  = slices.Concat(arg("width", size), arg("height", size))
	newPointer = out("result", usmPtr).cleared()
	extent     = slices.Concat(properties(usmProperty), arg("size", size), arg("alignment", u32))
	storage    = slices.Concat(arg("storage", opaque), arg("storage_size", size))
	usmRange   = slices.Concat(arg("ptr", usmPtr), arg("size", size))
	transfer   = slices.Concat(arg("dst", usmPtr), arg("src", usmPtr), arg("size", size))
	global     = slices.Concat(the(queue), the(program), arg("name", text), arg("blocking", boolean), arg("size", size), arg("offset", size))
	options    = arg("options", text).optional()
)

func call(name, doc string, p ...params) Call {
	return Call{Name: name, Doc: doc, Params: slices.Concat(p...)}
}

func (c Call) waits() Call   { c.Waits = true; return c }
func (c Call) wrapped() Call { c.Wrapped = true; return c }
func (c Call) quiet() Call   { c.Quiet = true; return c }

func retain(name string, t *Type) Call  { return call(name, "adds a reference.", the(t)) }
func release(name string, t *Type) Call { return call(name, "drops a reference.", the(t)) }

func area(name string, calls ...Call) []Call {
	for i := range calls {
		calls[i].Area = name
	}
	return calls
}
