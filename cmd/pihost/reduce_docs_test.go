package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestReproducingPage runs the page's commands. Each must print the lines below it, in order, where ... is any text.
func TestReproducingPage(t *testing.T) {
	if testing.Short() {
		t.Skip("it reduces a recording of 10,000 calls")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(root, "docs/reproducing.md"))
	if err != nil {
		t.Fatal(err)
	}
	toolkit := cmp.Or(os.Getenv("CUDA_HOME"), "/usr/local/cuda")
	if targets, _ := filepath.Glob(toolkit + "/targets/*-linux"); len(targets) > 0 {
		toolkit = targets[0]
	}
	folder := t.TempDir()
	env := append(os.Environ(), "SRC="+root, "PWD="+folder, "PIHOST_CACHE="+t.TempDir(), "CUDA_HOME="+toolkit, "LIBRARY_PATH="+toolkit+"/lib/stubs")
	steps := regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`].*\n)*)").FindAllStringSubmatch(string(page), -1)
	if len(steps) == 0 {
		t.Fatal("the page has no commands")
	}
	for _, step := range steps {
		command, shown := step[1], step[2]
		if _, err := os.Stat(toolkit + "/include/cuda.h"); err != nil && strings.Contains(command, "CUDA_HOME") {
			t.Logf("not run, for want of cuda.h under CUDA_HOME: %s", command)
			continue
		}
		shell := exec.CommandContext(t.Context(), "sh", "-c", command)
		shell.Dir, shell.Env = folder, env
		out, err := shell.CombinedOutput()
		want := strings.NewReplacer(`\.\.\.`, ".*", "\n", "\n(?s:.*)").Replace(regexp.QuoteMeta(shown))
		if err != nil && shown == "" || !regexp.MustCompile(want).Match(out) {
			t.Fatalf("$ %s\ngave %v and\n%swant\n%s", command, err, out, shown)
		}
	}
}
