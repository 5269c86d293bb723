// Package examples holds small guests, each of which checks its own result.
// Their PTX is checked in, so the Go ones build with Go alone:
//
//	pihost run guests/examples/vectoradd
//
// That also rebuilds the PTX of a kernel that has changed.
package examples
