package session

// chain is a doubly linked list whose links lie inside their owners, so that it allocates nothing.
type chain[T any] struct{ oldest, newest *link[T] }

// link is zero while its owner is in no chain.
type link[T any] struct {
	older, newer *link[T]
	owner        *T
}

func (c *chain[T]) push(l *link[T], owner *T) {
	if l.older, l.owner = c.newest, owner; l.older != nil {
		l.older.newer = l
	} else {
		c.oldest = l
	}
	c.newest = l
}

func (c *chain[T]) remove(l *link[T]) {
	if l.older != nil {
		l.older.newer = l.newer
	} else {
		c.oldest = l.newer
	}
	if l.newer != nil {
		l.newer.older = l.older
	} else {
		c.newest = l.older
	}
	*l = link[T]{}
}
