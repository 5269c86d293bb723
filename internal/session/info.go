package session

import (
	"fmt"
	"unsafe"

	"github.com/pihost/pihost/abi"
)

// query is where the answer to an info call goes.
type query struct {
	value   []byte
	sizeRet *uint64
}

// answer writes values, which must hold no Go pointers.
func answer[T any](q query, values ...T) error {
	size := len(values) * int(unsafe.Sizeof(*new(T)))
	if q.value == nil && q.sizeRet == nil {
		return abi.Errorf(abi.ErrInvalidValue, "value and size_ret are both null")
	}
	if q.value != nil && len(q.value) < size {
		return abi.Errorf(abi.ErrInvalidBufferSize, "the answer takes %d bytes, and size is %d", size, len(q.value))
	}
	copy(q.value, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size))
	set(q.sizeRet, uint64(size))
	return nil
}

func answerText(q query, text string) error { return answer(q, append([]byte(text), 0)...) }

func answerBool(q query, yes bool) error {
	if yes {
		return answer(q, abi.True)
	}
	return answer(q, abi.False)
}

func answerSizes(q query, sizes [3]uint32) error {
	return answer(q, uint64(sizes[0]), uint64(sizes[1]), uint64(sizes[2]))
}

func answerHandles[T handled](q query, objects []T) error {
	return answer(q, handlesOf(objects)...)
}

func handlesOf[T handled](objects []T) []uint32 {
	handles := make([]uint32, len(objects))
	for i, o := range objects {
		handles[i] = o.base().handle
	}
	return handles
}

func unknownKey(key fmt.Stringer) error {
	return abi.Errorf(abi.ErrInvalidValue, "%v is not a key of this call", key)
}

// listHandles serves the calls that fill an array, count what there is, or both.
func listHandles[H ~uint32, T handled](objects []T, entries uint32, out []H, count *uint32) error {
	switch {
	case out == nil && count == nil:
		return abi.Errorf(abi.ErrInvalidValue, "neither the list nor its length is asked for")
	case out != nil && entries == 0:
		return abi.Errorf(abi.ErrInvalidValue, "a list is given, but num_entries is 0")
	}
	for i := range min(len(out), len(objects)) {
		out[i] = H(objects[i].base().handle)
	}
	set(count, uint32(len(objects)))
	return nil
}
