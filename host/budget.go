package host

import "sync"

// Budget is device memory that runs share. An allocation that does not fit
// fails as it would on a full device. It is safe for concurrent use.
type Budget struct {
	mu   sync.Mutex
	free uint64
	// retiring is held by runs that are over, until their backends have exited.
	retiring uint64
	retired  sync.Cond
}

// NewBudget returns a budget of the given size.
func NewBudget(size Bytes) *Budget {
	b := &Budget{free: uint64(size)}
	b.retired.L = &b.mu
	return b
}

// Free is how much no run holds. With a [Pool], a run's share comes back just after [Run] returns.
func (b *Budget) Free() Bytes {
	b.mu.Lock()
	defer b.mu.Unlock()
	return Bytes(b.free)
}

// share is what one run holds of a budget, which may be nil.
type share struct {
	budget *Budget
	held   uint64
}

func (s *share) take(size uint64) bool {
	if s.budget == nil {
		return false
	}
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	for size > s.budget.free && size-s.budget.free <= s.budget.retiring {
		s.budget.retired.Wait()
	}
	if size > s.budget.free {
		return false
	}
	s.budget.free -= size
	s.held += size
	return true
}

func (s *share) giveBack(size uint64) {
	if size = min(size, s.held); size == 0 {
		return
	}
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.budget.free += size
	s.held -= size
}

// retire lets other runs wait for all that is held, rather than fail, until released is called.
func (s *share) retire() (released func()) {
	b, size := s.budget, s.held
	if size == 0 {
		return func() {}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.retiring, s.held = b.retiring+size, 0
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.retiring, b.free = b.retiring-size, b.free+size
		b.retired.Broadcast()
	}
}
