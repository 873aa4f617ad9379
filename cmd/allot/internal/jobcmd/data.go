package jobcmd

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/allotproject/allot/pkg/api"
)

// setData replaces a file's datasets of the same names. A path may be relative to the current directory.
func setData(job *api.JobSpec, given []string) (err error) {
	var data []api.Dataset
	for _, text := range given {
		var d api.Dataset
		if d.Name, d.Source, _ = strings.Cut(text, "="); d.Source == "" {
			return errors.New("want NAME=SOURCE or NAME@VERSION=SOURCE, like train=/shared/imagenet")
		}
		d.Name, d.Version, _ = strings.Cut(d.Name, "@")
		if !strings.Contains(d.Source, "://") {
			if d.Source, err = filepath.Abs(d.Source); err != nil {
				return err
			}
		}
		data = append(data, d)
		job.Data = slices.DeleteFunc(job.Data, func(other api.Dataset) bool { return other.Name == d.Name })
	}
	job.Data = append(job.Data, data...)
	return nil
}
