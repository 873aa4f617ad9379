package sbatch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzRead(f *testing.F) {
	f.Add("#!/bin/bash\n#SBATCH --gres=gpu:a100:2 -N2 -t 1-02:03 --mem 4G -J 'a b'\nsrun true\n")
	f.Add("#!/bin/sh\r\n#SBATCH --array=1-9:2,15%3 -o %x-%4a.out -d afterok:1:2 --export=ALL,A=b --begin=now+1hour --signal=B:USR1@60\r\n")
	path := filepath.Join(f.TempDir(), "job.sbatch")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		job, _, err := Read(path, nil)
		if err != nil {
			require.ErrorContains(t, err, path)
			return
		}
		require.NotEmpty(t, job.Command)
	})
}
