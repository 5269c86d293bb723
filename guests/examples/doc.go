// Package examples holds small guests, each of which checks its own result.
// Their PTX is checked in, so the Go ones build with Go alone:
//
//	GOOS=wasip1 GOARCH=wasm go build -o vectoradd.wasm ./guests/examples/vectoradd
//	pihost run vectoradd.wasm
package examples

//go:generate ./ptx.sh vectoradd/kernel.cu linkedlist/kernel.cu eventgraph/kernel.cu reduce/kernel.cu allocator/kernel.cu
