package ur_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// buildAgainst builds the backend as if header had been copied into this folder.
func buildAgainst(t *testing.T, header []byte) (program, said string, err error) {
	folder := t.TempDir()
	inPlace, _ := filepath.Abs("ur_api.h")
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{inPlace: folder + "/ur_api.h"}})
	for name, content := range map[string][]byte{"ur_api.h": header, "overlay.json": overlay} {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	program = filepath.Join(folder, "backend")
	output, err := exec.Command("go", "build", "-buildvcs=false", "-tags=urheader", "-overlay="+folder+"/overlay.json", "-o", program, "../../cmd/pihost-backend-ur").CombinedOutput()
	return program, string(output), err
}

func TestBuildAgainstHeader(t *testing.T) {
	all := prefixes(t)
	header, err := os.ReadFile(all[0] + "/include/ur_api.h")
	if err != nil {
		t.Fatal(err)
	}
	program, said, err := buildAgainst(t, header)
	if err != nil {
		t.Fatal(said)
	}
	for _, prefix := range all {
		run := exec.Command(programs+"/pihost", "run", "--backend", program+",loader="+prefix, "../../testdata/regressions/a_prefetch.pi")
		run.Env = []string{"PIHOST_CACHE=off"}
		output, err := run.CombinedOutput()
		refused := run.ProcessState.ExitCode() == 125 && bytes.Contains(output, []byte("has urPlatformGet("))
		if own := releaseIn(t, prefix) == releaseIn(t, all[0]); own && err != nil || !own && !refused {
			t.Errorf("built for %s, on %s: %v\n%s", all[0], prefix, err, output)
		}
	}

	changed := bytes.Replace(header, []byte("UR_APICALL urQueueFlush("), []byte("UR_APICALL urQueueFlush(int added,"), 1)
	if _, said, err := buildAgainst(t, changed); err == nil || !strings.Contains(said, "gives urQueueFlush a signature that the backend does not know") {
		t.Errorf("with a changed signature, the build gave %v\n%s", err, said)
	}
}
