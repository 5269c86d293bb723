package conformance

import "github.com/pihost/pihost/abi"

// KnownFailure is a case that fails in a runtime that pihost only passes calls to.
type KnownFailure struct {
	Case, Backend string
	API           abi.Backend
	// Release is empty if it fails in all.
	Release string
	// Says must be in the failure's message: any other failure of the case counts.
	Says  string
	Cause string
}

// KnownFailures are each confirmed, with no pihost, by plugins/ur/testdata/upstream.c.
var KnownFailures = []KnownFailure{
	{
		Case: "fills/rows", Backend: "ur", API: abi.BackendOpenCL,
		Says: "urEnqueueUSMFill2D gave UR_RESULT_ERROR_UNSUPPORTED_FEATURE", Cause: "the OpenCL adapter has no 2D fill",
	},
	{
		Case: "fills/unaligned", Backend: "ur", API: abi.BackendOpenCL, Release: "2025.2",
		Says: "urEnqueueUSMFill gave UR_RESULT_ERROR_INVALID_VALUE", Cause: "the OpenCL adapter of 2025.2 needs a fill to be aligned to its pattern",
	},
}
