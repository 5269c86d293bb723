package cuda

//go:generate clang++-19 -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_50 -O2 -fno-unroll-loops -S kernels.cu -o kernels.ptx

import (
	_ "embed"
	"encoding/binary"
	"fmt"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

//go:embed kernels.ptx
var helpersPTX []byte

const (
	helperBlock = 256
	// The sizes of the arrays that the kernels take by value.
	patternRoom           = 2048
	gatherFew, gatherMany = 4, 128
	gatherItemSize        = 24
)

// helpers are the kernels of kernels.cu.
type helpers struct {
	gatherFew, gatherMany, copyRows, fillWords, fillBytes, merge, mark driver.Function
}

func (d *device) loadHelpers() error {
	if d.helpers != nil {
		return nil
	}
	module, log, err := d.driver.ModuleLoad(d.ctx, [][]byte{helpersPTX}, driver.JITOptions{})
	if err != nil {
		return fmt.Errorf("loading pihost's own kernels: %w %s", err, log)
	}
	var q firstError
	get := func(name string) driver.Function {
		function, err := d.driver.ModuleGetFunction(d.ctx, module, name)
		q.note(err)
		return function
	}
	loaded := helpers{
		gatherFew: get("gather_few"), gatherMany: get("gather_many"), copyRows: get("copy_rows"),
		fillWords: get("fill_words"), fillBytes: get("fill_bytes"), merge: get("merge"), mark: get("mark"),
	}
	if q.err == nil {
		d.helpers = &loaded
	}
	return q.err
}

// startChaining loads what graphs and gathering need. Without it commands go out one by one.
func (b *Backend) startChaining(d *device) {
	if !b.chaining {
		return
	}
	if err := d.loadHelpers(); err != nil {
		b.host.Logger().Warn("commands will not be batched", "error", err)
	}
}

// blocksFor is the grid for a helper that strides over so many items.
func (d *device) blocksFor(items uint64) uint32 {
	const blocksPerMultiprocessor = 8
	return uint32(min((items+helperBlock-1)/helperBlock, uint64(d.multiprocessors)*blocksPerMultiprocessor))
}

// launchHelper adds a launch with 64-bit arguments to a batch.
func launchHelper(batch *driver.Batch, function driver.Function, blocks uint32, args ...uint64) *driver.Op {
	batch.Ops = append(batch.Ops, driver.Op{
		Kind: driver.OpLaunch, Function: function, Grid: [3]uint32{blocks, 1, 1}, Block: [3]uint32{helperBlock, 1, 1},
		ParamOffset: uint32(len(batch.Params)), ParamSize: uint32(8 * len(args)),
	})
	for _, arg := range args {
		batch.Params = binary.LittleEndian.AppendUint64(batch.Params, arg)
	}
	return &batch.Ops[len(batch.Ops)-1]
}

// addArray gives the batch's last launch one more argument, of zeros, for the caller to fill in.
func addArray(batch *driver.Batch, size int) []byte {
	batch.Ops[len(batch.Ops)-1].ParamSize += uint32(size)
	batch.Params = append(batch.Params, make([]byte, size)...)
	return batch.Params[len(batch.Params)-size:]
}
