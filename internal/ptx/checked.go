package ptx

type undoLog struct{}

func (*undoLog) save(*page) {}

func (g *grid) runChecked(first *worker) []Footprint {
	first.work(false)
	first.trace.markWritten()
	defer first.trace.reset()
	return first.trace.footprints(g)
}
