package reduce

import (
	"iter"
	"slices"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// simplify yields the program with simpler forms of one statement, the boldest first.
func simplify(all statements, i int) iter.Seq[statements] {
	return func(yield func(statements) bool) {
		var scope pitext.Scope
		for _, s := range all[:i] {
			if s.Verb == pitext.Define {
				scope.Define(&s)
			}
		}
		for _, s := range simpler(&all[i], scope) {
			if !yield(slices.Concat(all[:i], statements{s}, all[i+1:])) {
				return
			}
		}
	}
}

func simpler(s *pitext.Statement, scope pitext.Scope) (forms statements) {
	if name, order := orderOf(s); len(order) > 1 {
		forms = append(forms, withOrder(s, name, order[:len(order)/2]), withOrder(s, name, order[len(order)/2:]))
		for i := range min(len(order), maxInherited) {
			forms = append(forms, withOrder(s, name, slices.Concat(order[:i], order[i+1:])))
		}
	}
	for _, arg := range s.Args {
		p := s.Verb.Param(arg.Name)
		if !p.Required && p.Mode != spec.Out {
			forms = append(forms, s.With(arg.Name, nil))
		}
		for _, value := range smaller(p, arg.Value, scope) {
			forms = append(forms, s.With(arg.Name, value))
		}
	}
	if ptr, named := s.Arg("ptr").(pitext.Ref); named && (s.Verb == pitext.Write || s.Verb == pitext.Expect) {
		if front, back := halves(s.Arg("data").(pitext.Data), scope); back != nil {
			ptr.Offset += int64(scope.Size(front))
			forms = append(forms, s.With("ptr", ptr).With("data", back))
		}
	}
	return forms
}

func smaller(p *pitext.Param, v pitext.Value, scope pitext.Scope) (values []pitext.Value) {
	switch v := v.(type) {
	case pitext.Number:
		if p.Type.C == "pi_size" {
			// Multiples of 4 first: most sizes are of 32-bit values.
			for _, size := range []pitext.Number{1, 4, 16, 256, v / 2 &^ 3} {
				if size < v && size > 0 && (size > 1 || p.Many || p.Name == "height") {
					values = append(values, size)
				}
			}
		}
	case pitext.Ref:
		if v.Offset != 0 {
			values = append(values, pitext.Ref{Name: v.Name})
		}
	case pitext.Data:
		if p.Name == "data" {
			values = lessData(v, scope)
		}
	case pitext.List:
		for i := range min(len(v), maxInherited) {
			for _, item := range smaller(p, v[i], scope) {
				values = append(values, slices.Concat(v[:i], pitext.List{item}, v[i+1:]))
			}
		}
	}
	return values
}

// lessData returns the first element of data, its first half, and zeros in its place.
func lessData(data pitext.Data, scope pitext.Scope) (values []pitext.Value) {
	if front, _ := halves(data, scope); front != nil {
		first := front
		for next := front; next != nil; next, _ = halves(next, scope) {
			first = next
		}
		values = append(values, first, front)
	}
	const short = 40
	if size := scope.Size(data); len(data) == 1 && data[0].Form == pitext.Named && data[0].Repeat <= 1 {
		values = append(values, scope.Named(data[0].Name))
	} else if len(data.String()) > short {
		values = append(values, pitext.Data{{Form: pitext.U8, Bytes: []byte{0}, Repeat: size}})
	}
	return values
}

// halves cuts data in two, between elements, and keeps their form. It returns nils for one element.
func halves(data pitext.Data, scope pitext.Scope) (front, back pitext.Data) {
	if half := len(data) / 2; half > 0 {
		return data[:half], data[half:]
	} else if len(data) == 0 {
		return nil, nil
	}
	a, b := data[0], data[0]
	switch width := a.Form.Width(); {
	case a.Repeat > 1:
		a.Repeat /= 2
		b.Repeat -= a.Repeat
	case a.Form == pitext.Named:
		return halves(scope.Named(a.Name), scope)
	case a.Form == pitext.Zlib:
		raw, err := scope.Bytes(data)
		if half := len(raw) / 8 * 4; err == nil && half > 0 {
			return pitext.Pack(raw[:half]), pitext.Pack(raw[half:])
		}
		return nil, nil
	case len(a.Pointers) > 1:
		a.Pointers, b.Pointers = a.Pointers[:len(a.Pointers)/2], a.Pointers[len(a.Pointers)/2:]
	case len(a.Bytes) >= 2*width:
		half := len(a.Bytes) / width / 2 * width
		a.Bytes, b.Bytes = a.Bytes[:half], a.Bytes[half:]
	default:
		return nil, nil
	}
	return pitext.Data{a}, pitext.Data{b}
}

// scaleDown yields the program with all its sizes divided at once, for those that can only shrink together.
// Counts of items are rounded up as well as down, so that a launch that runs just past its memory still does.
func scaleDown(all statements) iter.Seq[statements] {
	return func(yield func(statements) bool) {
		for _, by := range []uint64{1 << 16, 1 << 8, 1 << 4, 2} {
			for _, roundUp := range []uint64{0, by - 1} {
				scaled := slices.Clone(all)
				for i := range scaled {
					for _, arg := range all[i].Args {
						scaled[i] = scaled[i].With(arg.Name, divided(arg.Name, arg.Value, by, roundUp))
					}
				}
				if !yield(scaled) {
					return
				}
			}
		}
	}
}

func divided(name string, v pitext.Value, by, roundUp uint64) pitext.Value {
	const word = 4
	switch v := v.(type) {
	case pitext.Number:
		if name == "global_size" && v > 0 {
			return pitext.Number(max((uint64(v)+roundUp)/by, 1))
		} else if name == "size" && v > word {
			return pitext.Number(max(uint64(v)/word/by, 1) * word)
		}
	case pitext.Ref:
		return pitext.Ref{Name: v.Name, Offset: v.Offset / word / int64(by) * word}
	case pitext.Data:
		if name == "data" && len(v) == 1 && v[0].Repeat > 1 {
			piece := v[0]
			piece.Repeat /= by
			return pitext.Data{piece}
		}
	case pitext.List:
		items := slices.Clone(v)
		for i := range items {
			items[i] = divided(name, v[i], by, roundUp)
		}
		return items
	}
	return v
}
