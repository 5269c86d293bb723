package mirror

// RefusePaging makes the views behave as where the system refuses userfaultfd. Call it before any other method.
func (v *Views) RefusePaging() { v.pager.tried, v.pager.file = true, nil }
