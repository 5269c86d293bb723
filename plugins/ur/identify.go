package ur

/*
#cgo CFLAGS: -O2 -Wall
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include "shim.h"
*/
import "C"

import (
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/pihost/pihost/plugins"
)

// UR's interface changes while its version number stays, so a library is known
// by what it shows of itself: the set of functions that it exports, and the
// parameters that its own tracing code prints for each.

// releases has those that api.h was checked against, by the digest of the loader's exports.
var releases = map[string]string{
	"bd9f3b76bbe39bdc87c06cafd5f8f60cc9f928977807b84904035bbd7d1ebfde": "2025.2",
	"c7410b3195a998c8ffd5fe61b2ddc1bab7a0b5b38dadd1c09e82be70e1eb1d10": "2025.3",
}

const (
	loaderName = "libur_loader.so.0"
	rebuild    = "copy that release's ur_api.h into plugins/ur, and build pihost-backend-ur with -tags urheader"
)

// library is a loader whose functions have been bound.
type library struct {
	path, release string
	handle        unsafe.Pointer
	exports       []string
}

// findLoader takes a file, or a folder that holds it or its lib folder.
func findLoader(settings plugins.Settings) (string, error) {
	places := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))
	places = append(places, "/usr/local", "/usr", "/usr/lib64", "/usr/lib/x86_64-linux-gnu", "/opt/intel/oneapi/compiler/latest")
	if settings.Values["loader"] == "" {
		settings.Values = map[string]string{"loader": os.Getenv("PIHOST_UR_LOADER")}
	}
	named := settings.Path("loader")
	if named != "" {
		if info, err := os.Stat(named); err != nil || !info.IsDir() {
			return named, err
		}
		places = []string{named}
	}
	for _, place := range places {
		for _, path := range []string{filepath.Join(place, loaderName), filepath.Join(place, "lib", loaderName)} {
			if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
				return path, nil
			}
		}
	}
	if named != "" {
		return "", fmt.Errorf("%s holds no %s", named, loaderName)
	}
	return "", fmt.Errorf("%w: %s is not installed: name it with --backend ur,loader=PATH or PIHOST_UR_LOADER", plugins.ErrNoDriver, loaderName)
}

// exportsOf lists a library's UR functions in order, and runs none of its code.
func exportsOf(path string) ([]string, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a shared library: %w", path, err)
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return nil, fmt.Errorf("%s is not a shared library: %w", path, err)
	}
	var names []string
	for _, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF && strings.HasPrefix(symbol.Name, "ur") {
			names = append(names, symbol.Name)
		}
	}
	slices.Sort(names)
	return names, nil
}

func openLoader(path string) (l *library, err error) {
	l = &library{path: path}
	if l.exports, err = exportsOf(path); err != nil {
		return nil, err
	}
	l.release = releases[fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(l.exports, "\n")+"\n")))]
	switch {
	case !slices.Contains(l.exports, "urLoaderInit"):
		return nil, fmt.Errorf("%s is not Unified Runtime's loader: it has no urLoaderInit", path)
	case l.release == "" && C.shim_has_header == 0:
		return nil, fmt.Errorf("cannot identify %s: its %d functions are not those of release 2025.2 or 2025.3, so their signatures are unknown; %s", path, len(l.exports), rebuild)
	}
	if l.handle = C.dlopen(text(path), C.RTLD_NOW); l.handle == nil {
		return nil, errors.New(C.GoString(C.dlerror()))
	}
	return l, l.bind()
}

// bind gives each entry of api.h its function, if the loader's has the same parameters.
func (l *library) bind() error {
	printers := map[string]string{}
	for _, name := range l.exports {
		printers[strings.ToLower(strings.ReplaceAll(name, "_", ""))] = name
	}
	field := regexp.MustCompile(`\.(\w+) =`)
	var count C.size_t
	entries := unsafe.Slice(C.shim_entries(&count), count)
	unbound, bound := map[string]string{}, map[string]bool{}
	for _, entry := range entries {
		name := C.GoString(entry.name)
		function, printer := C.dlsym(l.handle, entry.name), C.dlsym(l.handle, text(printers["urprint"+strings.ToLower(name[2:])+"params"]))
		var printed [2048]C.char
		if function == nil || printer == nil || !C.shim_print_parameters(printer, &printed[0], C.size_t(len(printed))) {
			return fmt.Errorf("%s lacks %s, or does not describe it", l.path, name)
		}
		var parameters []string
		for _, match := range field.FindAllStringSubmatch(C.GoString(&printed[0]), -1) {
			parameters = append(parameters, match[1])
		}
		if theirs := "(" + strings.Join(parameters, ", ") + ")"; theirs == C.GoString(entry.parameters) {
			*entry.function, bound[name] = function, true
		} else {
			unbound[name] = theirs
		}
	}
	for _, entry := range entries {
		if name := C.GoString(entry.name); !bound[name] {
			return fmt.Errorf("%s has %s%s, which this backend was not built for: %s", l.path, name, unbound[name], rebuild)
		}
	}
	return nil
}

// adapters returns the files to load: the one named, or those beside the loader.
func (l *library) adapters(named string) ([]string, error) {
	paths := []string{named}
	if named == "" {
		paths = nil
		for _, api := range []string{"level_zero", "opencl", "cuda", "hip", "native_cpu"} {
			path := filepath.Join(filepath.Dir(l.path), "libur_adapter_"+api+".so.0")
			if _, err := os.Stat(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("there is no adapter beside %s: name one with adapter=PATH", l.path)
	}
	for _, path := range paths {
		if err := l.checkAdapter(path); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// checkAdapter refuses one of another release, whose tables the loader would misread.
func (l *library) checkAdapter(path string) error {
	if strings.ContainsAny(path, `,"'`) {
		return fmt.Errorf("UR's loader cannot take the adapter %s: its path has a comma or a quote", path)
	}
	exports, err := exportsOf(path)
	if err != nil {
		return err
	}
	if slices.Contains(exports, "urLoaderInit") || !slices.Contains(exports, "urGetPlatformProcAddrTable") {
		return fmt.Errorf("%s is not an adapter of Unified Runtime", path)
	}
	for _, name := range slices.Concat(l.exports, exports) {
		if strings.HasSuffix(name, "ProcAddrTable") && slices.Contains(exports, name) != slices.Contains(l.exports, name) {
			return fmt.Errorf("the adapter %s and the loader %s are of different releases: only one has %s", path, l.path, name)
		}
	}
	return nil
}

// text is a C string for the length of one call.
func text(s string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(s + "\x00"))) }
