// Package sbatch turns a Slurm batch script into a job. The job carries the script's text, and the user is told of
// each line that allot ignores or only approximates.
package sbatch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/allotproject/allot/pkg/api"
)

// maxBytes keeps a script, which travels as one argument, within the 128 KiB that Linux allows one.
const maxBytes = 120 << 10

var anyDirective = regexp.MustCompile(`(?m)^(\x{FEFF})?#SBATCH\s`)

// Is reports whether path is a batch script, by its extension or its #SBATCH lines.
func Is(path string) bool {
	if slices.Contains([]string{".sbatch", ".slurm"}, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	head, err := readHead(path)
	return err == nil && bytes.IndexByte(head, 0) < 0 && anyDirective.Match(head)
}

// Read makes the job that runs a script with args. The notes name what is ignored or approximated.
// Overrides change the job before Slurm's variables are derived from it.
func Read(path string, args []string, overrides ...func(*api.JobSpec)) (_ api.JobSpec, notes []string, err error) {
	text, err := readText(path)
	if err != nil {
		return api.JobSpec{}, nil, err
	}
	s := &script{path: path, text: text, now: time.Now(), export: "ALL"}
	if s.submitDir, err = os.Getwd(); err != nil {
		return api.JobSpec{}, nil, err
	}
	s.job.Name, s.job.Dir = filepath.Base(path), s.submitDir
	if err := s.readLines(); err != nil {
		return api.JobSpec{}, nil, err
	}
	s.settleResources()
	s.settleMail()
	s.job.Env = exported(s.export, os.Environ())
	s.override(overrides)
	s.spareImage()
	s.job.Command = s.command(args)
	return s.job, s.notes, nil
}

// script is what the lines read so far have asked for.
type script struct {
	path, text, submitDir string
	now                   time.Time
	job                   api.JobSpec

	resources
	indexes             []int // of the array's tasks, unless they run on without gaps
	export              string
	output, errorOutput string
	appendOutput        bool
	mailUser            string
	mailOn              []string
	taskVariables       bool

	line  int    // being read, or 0 once all are
	word  string // the option being read, as written
	notes []string
}

func (s *script) override(overrides []func(*api.JobSpec)) {
	var written api.Array
	if s.job.Array != nil {
		written = *s.job.Array
	}
	for _, override := range overrides {
		override(&s.job)
	}
	if a := s.job.Array; a == nil || a.First != written.First || a.Count != written.Count {
		s.indexes = nil
	}
}

// place starts a note or an error.
func (s *script) place() string {
	place := s.path
	if s.line > 0 {
		place += fmt.Sprint(":", s.line)
	}
	if s.word != "" {
		place += ": " + s.word
	}
	return place
}

func (s *script) note(format string, args ...any) {
	s.notes = append(s.notes, s.place()+": "+fmt.Sprintf(format, args...))
}

func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}

// readText undoes what Windows editors add, on which a shell would stumble.
func readText(path string) (string, error) {
	data, err := readHead(path)
	switch {
	case err != nil:
		return "", err
	case len(data) > maxBytes:
		err = fmt.Errorf("longer than %d KiB; move part of it to a file that the nodes can read", maxBytes>>10)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		err = errors.New("it holds a NUL character or bytes that are not UTF-8; save it as UTF-8 text")
	case len(bytes.TrimSpace(data)) == 0:
		err = errors.New("the script is empty")
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	lineEnds := []string{"\r\n", "\n"}
	if bytes.IndexByte(data, '\n') < 0 {
		lineEnds = []string{"\r", "\n"}
	}
	return strings.NewReplacer(lineEnds...).Replace(strings.TrimPrefix(string(data), "\uFEFF")), nil
}
