package session

// spares keeps objects for reuse. Fresh ones would walk the collector's heap
// through pages never touched, which in a virtual machine doubles the cost of a command.
type spares[T any] []*T

// get returns an object whose contents the caller must replace.
func (s *spares[T]) get() *T {
	last := len(*s) - 1
	if last < 0 {
		return new(T)
	}
	object := (*s)[last]
	*s = (*s)[:last]
	return object
}

// put takes an object that nothing will use again, though it stays as it is until the next get.
func (s *spares[T]) put(object *T) {
	const most = 2 * maxInFlight
	if len(*s) < most {
		*s = append(*s, object)
	}
}
