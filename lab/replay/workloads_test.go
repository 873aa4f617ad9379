package replay

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	oneGPU   = "{nodes: [{name: n0, gpus: 1}], teams: [{name: a, guaranteed: 1}, {name: b}]}"
	profiles = "profile,gpu_util,memory_util,memory_mib\nx,30,10,4000\ny,20,5,3000\n"
	pairs    = "a,b,speed_a,speed_b\n"
)

// share has the owner run x for 1,000 s, and the borrower y for 400 s from 100 s on.
func share(t *testing.T, profiles, pairs string) (*Setup, error) {
	s := setUp(t, oneGPU, "a 1 0 1000", "b 1 100 400")
	s.Trace.Jobs[0].Profile, s.Trace.Jobs[1].Profile = "x", "y"
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	return s, s.Share(write("profiles.csv", profiles), write("pairs.csv", pairs))
}

func TestPairsRunAtTheirMeasuredSpeeds(t *testing.T) {
	for row, want := range map[string][]string{
		"y,x,0.8,0.9": {"1,0,1050,n0/0", "2,100,600,n0/0"},
		// It is parted after three windows, with 90 s of its work done, and resumes for 60 s.
		"x,y,0.9,0.5": {"1,0,1018,n0/0", "2,100,280,n0/0", "2,1018,1388,n0/0"},
		"x,x,0.9,0.9": {"1,0,1000,n0/0", "2,1000,1400,n0/0"},
	} {
		s, err := share(t, profiles, pairs+row)
		require.NoError(t, err)
		require.Equal(t, want, runs(t, replay(t, s, Allot)), row)
	}
}

func TestMistakesInWorkloads(t *testing.T) {
	for want, files := range map[string][2]string{
		`jobs.csv:3: unknown profile "y"`:              {"profile,gpu_util,memory_util,memory_mib\nx,30,10,4000\n", pairs},
		"profiles.csv:4: gpu_util: got 130":            {profiles + "z,130,1,1\n", pairs},
		`profiles.csv:4: profile: "x" is listed`:       {profiles + "x,1,1,1\n", pairs},
		`pairs.csv:2: b: unknown profile "unknown"`:    {profiles, pairs + "x,unknown,1,1\n"},
		"pairs.csv: no pair is listed":                 {profiles, pairs},
		"pairs.csv:4: an earlier row has other speeds": {profiles, pairs + "x,y,0.9,0.8\ny,x,0.8,0.9\ny,x,0.9,0.8\n"},
		"pairs.csv:2: speed_a: got 90":                 {profiles, pairs + "x,y,90,80\n"},
	} {
		_, err := share(t, files[0], files[1])
		require.ErrorContains(t, err, want)
	}
}
