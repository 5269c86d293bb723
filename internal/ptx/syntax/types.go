package syntax

// Class is the family of a type.
type Class uint8

// The classes of type.
const (
	Bits Class = iota + 1
	Unsigned
	Signed
	Float
	BFloat
	Predicate
)

// Type is a fundamental type. A packed one, such as f16x2, has two elements of Bits bits each.
type Type struct {
	Class  Class
	Bits   uint8
	Packed bool
}

// Size is the type's size in bytes.
func (t Type) Size() int {
	if t.Packed {
		return int(t.Bits) / 4
	}
	return int(t.Bits) / 8
}

// IsFloat reports whether the type holds floating-point numbers.
func (t Type) IsFloat() bool { return t.Class == Float || t.Class == BFloat }

// TypeNamed finds a type by its name, without the dot.
func TypeNamed(name string) (Type, bool) {
	switch name {
	case "pred":
		return Type{Class: Predicate, Bits: 1}, true
	case "bf16", "bf16x2":
		return Type{BFloat, 16, name == "bf16x2"}, true
	case "", "f8", "b16x2":
		return Type{}, false
	}
	var t Type
	switch name[0] {
	case 'b':
		t.Class = Bits
	case 'u':
		t.Class = Unsigned
	case 's':
		t.Class = Signed
	case 'f':
		t.Class = Float
	}
	switch name[1:] {
	case "8":
		t.Bits = 8
	case "16":
		t.Bits = 16
	case "16x2":
		t.Bits, t.Packed = 16, true
	case "32":
		t.Bits = 32
	case "64":
		t.Bits = 64
	case "128":
		return Type{Class: Bits, Bits: 128}, name == "b128"
	}
	return t, t.Class != 0 && t.Bits != 0
}
