package pitext

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/pihost/pihost/abi/spec"
)

// Data is a run of bytes, made of pieces that follow each other with no padding.
type Data []Piece

// Piece is one part of [Data], such as u32(1, 2)*100.
type Piece struct {
	Form Form
	// Bytes are the piece's own, little-endian; for Zlib, the compressed stream.
	Bytes []byte
	// Pointers are those of a Pointer piece. One with no name is the number in its Offset.
	Pointers []Ref
	// Name is that of a data statement for Named, and a path for File.
	Name string
	// Size is what Zlib expands to.
	Size uint64
	// Repeat is how many times the piece stands, if that is more than once.
	Repeat uint64
}

// Form says how a piece is written.
type Form uint8

// The forms. Those up to Text hold their bytes as they are.
const (
	U8 Form = iota
	U16
	U32
	U64
	I8
	I16
	I32
	I64
	F32
	F64
	Hex
	Text
	Pointer
	Zlib
	File
	Named
)

var formNames = [...]string{"u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64", "hex", "", "ptr", "zlib", "file", ""}

// Width is the size of one element.
func (f Form) Width() int {
	switch {
	case f <= I64:
		return 1 << (f % 4)
	case f == F32:
		return 4
	case f == F64, f == Pointer:
		return 8
	}
	return 1
}

// String returns data that is the given text.
func String(text string) Data { return Data{{Form: Text, Bytes: []byte(text)}} }

// Scope gives the meaning of the names in data.
type Scope struct {
	// Address gives the value of a pointer. If it is nil, pointers are left zero.
	Address func(Ref) uint64

	named map[string]namedData
}

// namedData keeps its size, which would otherwise be counted again at each use.
type namedData struct {
	Data
	size uint64
}

// Define takes in a data statement.
func (s *Scope) Define(statement *Statement) {
	if s.named == nil {
		s.named = map[string]namedData{}
	}
	data := statement.Arg("data").(Data)
	s.named[statement.Names[0]] = namedData{data, s.Size(data)}
}

// Named returns the value of a data statement.
func (s Scope) Named(name string) Data { return s.named[name].Data }

// Size is the number of bytes in d, or some number above [MaxDataSize].
// A file counts only once it is embedded.
func (s Scope) Size(d Data) (size uint64) {
	for i := range d {
		size += min(s.once(&d[i]), MaxDataSize+1) * min(max(d[i].Repeat, 1), MaxDataSize+1)
		if size > MaxDataSize {
			break
		}
	}
	return size
}

func (s Scope) once(p *Piece) uint64 {
	switch p.Form {
	case Pointer:
		return 8 * uint64(len(p.Pointers))
	case Zlib:
		return p.Size
	case Named:
		return s.named[p.Name].size
	}
	return uint64(len(p.Bytes))
}

// Fill writes d to dst, whose length must be its size.
func (s Scope) Fill(dst []byte, d Data) error {
	for i := range d {
		p := &d[i]
		once := s.once(p)
		whole := dst[:once*max(p.Repeat, 1)]
		if err := s.fillOnce(whole[:once], p); err != nil {
			return err
		}
		for done := int(once); done < len(whole); done *= 2 {
			copy(whole[done:], whole[:done])
		}
		dst = dst[len(whole):]
	}
	return nil
}

// Bytes returns d as bytes.
func (s Scope) Bytes(d Data) ([]byte, error) {
	size, err := s.CheckedSize(d)
	if err != nil {
		return nil, err
	}
	dst := make([]byte, size)
	return dst, s.Fill(dst, d)
}

// CheckedSize is [Scope.Size], with an error for data over the limit.
func (s Scope) CheckedSize(d Data) (uint64, error) {
	size := s.Size(d)
	if size > MaxDataSize {
		return 0, fmt.Errorf("the data is over the limit of %d GiB", MaxDataSize>>30)
	}
	return size, nil
}

func (s Scope) fillOnce(dst []byte, p *Piece) error {
	switch p.Form {
	case Pointer:
		for i, pointer := range p.Pointers {
			address := uint64(0)
			if pointer.Name == "" {
				address = uint64(pointer.Offset)
			} else if s.Address != nil {
				address = s.Address(pointer)
			}
			binary.LittleEndian.PutUint64(dst[8*i:], address)
		}
	case Zlib:
		if err := inflate(dst, p.Bytes); err != nil {
			return fmt.Errorf("the zlib data is damaged: %w", err)
		}
	case Named:
		return s.Fill(dst, s.Named(p.Name))
	case File:
		return fmt.Errorf("the file %q has not been read", p.Name)
	default:
		copy(dst, p.Bytes)
	}
	return nil
}

func inflate(dst, packed []byte) error {
	reader, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	if n, err := io.ReadFull(reader, dst); err != nil {
		return fmt.Errorf("it ends after %d of %d bytes: %w", n, len(dst), err)
	}
	// Reading on checks the sum.
	if n, err := reader.Read(make([]byte, 1)); n > 0 {
		return fmt.Errorf("it holds more than %d bytes", len(dst))
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// inlineLimit is the most bytes that read well as numbers on a line.
const inlineLimit = 64

// Pack returns a short and readable form of raw, to which it may refer.
func Pack(raw []byte) Data {
	for _, period := range []int{1, 4, 8, 16} {
		if len(raw) > max(period, 4) && len(raw)%period == 0 && bytes.Equal(raw[period:], raw[:len(raw)-period]) {
			piece := Numbers(raw[:period])
			piece.Repeat = uint64(len(raw) / period)
			return Data{piece}
		}
	}
	if len(raw) <= inlineLimit {
		return Data{Numbers(raw)}
	}
	var packed bytes.Buffer
	writer := deflaters.Get().(*zlib.Writer)
	defer deflaters.Put(writer)
	writer.Reset(&packed)
	_, _ = writer.Write(raw) // a buffer takes everything
	writer.Close()
	return Data{{Form: Zlib, Bytes: packed.Bytes(), Size: uint64(len(raw))}}
}

var deflaters = sync.Pool{New: func() any {
	writer, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return writer
}}

// Numbers returns raw as 32-bit numbers or, if it does not divide so, as bytes.
func Numbers(raw []byte) Piece {
	if len(raw)%4 == 0 {
		return Piece{Form: U32, Bytes: raw}
	}
	return Piece{Form: U8, Bytes: raw}
}

// Decode returns the value that raw holds for a parameter. name gives that of a handle or pointer.
func Decode(p *Param, raw []byte, name func(uint64) Value) Value {
	width := p.Type.Size
	switch {
	case p.Type.Class == spec.Text:
		return Data{{Form: Text, Bytes: bytes.TrimSuffix(raw, []byte{0})}}
	case p.Shape == IsData:
		return Data{Numbers(raw)}
	}
	list := make(List, len(raw)/width)
	for i := range list {
		if word := Word(raw[i*width:][:width]); p.Shape == IsNumber {
			list[i] = Number(normal(p.Type, word))
		} else {
			list[i] = name(word)
		}
	}
	if !p.Many && len(list) > 0 {
		return list[0]
	}
	return list
}
