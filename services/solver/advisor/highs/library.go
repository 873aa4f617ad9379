// Package highs binds the few functions of the HiGHS solver's C API that allot needs. The library is loaded at run
// time, so allot builds and runs without it. A crash in HiGHS ends the process: call it from one that can be spared.
package highs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/ebitengine/purego"
)

// LibraryVariable is the environment variable that names the library's file, or its folder.
const LibraryVariable = "ALLOT_HIGHS_LIBRARY"

// ErrMissing means that no library was found.
var ErrMissing = errors.New("HiGHS is not installed; run scripts/install-highs, or set " + LibraryVariable + " to its library")

// Library is a loaded HiGHS.
type Library struct {
	create         func() uintptr
	destroy        func(h uintptr)
	intSize        func(h uintptr) int32
	setBool        func(h uintptr, option string, value int32) int32
	setInt         func(h uintptr, option string, value int32) int32
	setFloat       func(h uintptr, option string, value float64) int32
	setString      func(h uintptr, option, value string) int32
	setSense       func(h uintptr, sense int32) int32
	addRows        func(h uintptr, rows int32, lower, upper []float64, terms int32, starts, indexes []int32, values []float64) int32
	addColumns     func(h uintptr, columns int32, gain, lower, upper []float64, terms int32, starts, indexes []int32, values []float64) int32
	setIntegrality func(h uintptr, first, last int32, integrality []int32) int32
	setSolution    func(h uintptr, columns, rows, columnDuals, rowDuals []float64) int32
	run            func(h uintptr) int32
	getSolution    func(h uintptr, columns, columnDuals, rows, rowDuals []float64) int32
	intInfo        func(h uintptr, name string, value *int32) int32
	floatInfo      func(h uintptr, name string, value *float64) int32
}

// Load opens the library that [LibraryVariable] names or, if that is not set, the one in .tools/highs beside the
// executable's folder, or else the system's.
func Load() (*Library, error) {
	if path := os.Getenv(LibraryVariable); path != "" {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, fileName())
		}
		handle, err := purego.Dlopen(path, purego.RTLD_NOW)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", LibraryVariable, err)
		}
		return bind(handle)
	}
	for _, path := range usualPaths() {
		if handle, err := purego.Dlopen(path, purego.RTLD_NOW); err == nil {
			return bind(handle)
		}
	}
	return nil, ErrMissing
}

func fileName() string {
	if runtime.GOOS == "darwin" {
		return "libhighs.dylib"
	}
	return "libhighs.so.1"
}

func usualPaths() []string {
	executable, err := os.Executable()
	if err != nil {
		return []string{fileName()}
	}
	return []string{filepath.Join(filepath.Dir(executable), "..", ".tools", "highs", "lib", fileName()), fileName()}
}

func bind(handle uintptr) (*Library, error) {
	l := &Library{}
	for name, function := range map[string]any{
		"create": &l.create, "destroy": &l.destroy, "getSizeofHighsInt": &l.intSize,
		"setBoolOptionValue": &l.setBool, "setIntOptionValue": &l.setInt,
		"setDoubleOptionValue": &l.setFloat, "setStringOptionValue": &l.setString,
		"changeObjectiveSense": &l.setSense, "addRows": &l.addRows, "addCols": &l.addColumns,
		"changeColsIntegralityByRange": &l.setIntegrality, "setSolution": &l.setSolution,
		"run": &l.run, "getSolution": &l.getSolution, "getIntInfoValue": &l.intInfo, "getDoubleInfoValue": &l.floatInfo,
	} {
		symbol, err := purego.Dlsym(handle, "Highs_"+name)
		if err != nil {
			return nil, fmt.Errorf("the library is not HiGHS 1.10 or later: %w", err)
		}
		purego.RegisterFunc(function, symbol)
	}
	h := l.create()
	defer l.destroy(h)
	if size := l.intSize(h); size != 4 {
		return nil, fmt.Errorf("this HiGHS was built with %d-byte integers; use a build without HIGHSINT64", size)
	}
	return l, nil
}
