// Package guest holds the conformance tests, which are built for wasip1 and run
// as a guest by the tests of the parent package.
//
// Those named TestAlone need a run of their own: for another machine, for what
// they leave behind, or because they ruin the device's context.
package guest

//go:generate go run ../../../cmd/pihost build --arch sm_50 kernels.cu
