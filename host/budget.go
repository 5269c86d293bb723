package host

import "sync"

// Budget is device memory that runs share. An allocation that does not fit
// fails as it would on a full device. It is safe for concurrent use.
type Budget struct {
	mu   sync.Mutex
	free uint64
}

// NewBudget returns a budget of the given size.
func NewBudget(size Bytes) *Budget { return &Budget{free: uint64(size)} }

// Free is how much no run holds.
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
