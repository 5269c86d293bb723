package libcuda

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

func toolkitHeader(t *testing.T) string {
	home := os.Getenv("CUDA_HOME")
	if home == "" {
		home = "/usr/local/cuda"
	}
	headers, _ := filepath.Glob(filepath.Join(home, "targets/*/include/cuda.h"))
	own, _ := filepath.Glob(filepath.Join(home, "include/cuda.h"))
	headers = append(headers, own...)
	if _, err := os.Stat("api.h"); len(headers) == 0 || err != nil {
		t.Skip("needs the source tree, and CUDA 13's cuda.h under CUDA_HOME")
	}
	return headers[0]
}

func TestDeclarationsMatchTheToolkit(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "gcc", "-fsyntax-only", "-Werror", "-I.", "-xc", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`#include %q
		#include "api.h"
		#define SAME(symbol, parameters, arguments) CUresult (*same_##symbol) parameters = symbol;
		CALLS(SAME)
`, toolkitHeader(t)))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestResultsMatchTheToolkit(t *testing.T) {
	header, err := os.ReadFile(toolkitHeader(t))
	if err != nil {
		t.Fatal(err)
	}
	// Each has a comment, which says if no more work can be done after it.
	results := regexp.MustCompile(`/\*\*((?:[^*]|\*[^/])*)\*/\s*(CUDA_ERROR_\w+)\s*= (\d+)`).FindAllStringSubmatch(string(header), -1)
	ruins := regexp.MustCompile(`inconsistent[\s*]+state|must[\s*]+be[\s*]+(terminated|destroyed)`)
	if len(results) < 50 {
		t.Fatalf("found only %d results", len(results))
	}
	for _, match := range results {
		number, _ := strconv.Atoi(match[3])
		result, name := driver.Result(number), match[2]
		if text := result.Error(); strings.HasPrefix(text, "CUDA_") && !strings.HasPrefix(text, name+" ") {
			t.Errorf("%s is called %s", name, text)
		}
		if ruins.MatchString(match[1]) && !result.Sticky() {
			t.Errorf("%s is not taken to be sticky", name)
		}
	}
}
