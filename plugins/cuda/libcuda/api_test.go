package libcuda

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestDeclarationsMatchTheToolkit(t *testing.T) {
	home := os.Getenv("CUDA_HOME")
	if home == "" {
		home = "/usr/local/cuda"
	}
	headers, _ := filepath.Glob(filepath.Join(home, "targets/*/include/cuda.h"))
	if _, err := os.Stat("api.h"); len(headers) == 0 || err != nil {
		t.Skip("needs the source tree, and CUDA 13's cuda.h under CUDA_HOME")
	}
	cmd := exec.CommandContext(t.Context(), "gcc", "-fsyntax-only", "-Werror", "-I.", "-xc", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`#include %q
		#include "api.h"
		#define SAME(symbol, parameters, arguments) CUresult (*same_##symbol) parameters = symbol;
		CALLS(SAME)
`, headers[0]))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
