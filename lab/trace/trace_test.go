package trace

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const helios = "job_id,user,vc,gpu_num,state,submit_time,duration\n"

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func read(t *testing.T, text string) (*Trace, error) {
	path := filepath.Join(t.TempDir(), "jobs")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Read(path)
}

func TestHeliosIsOrderedByArrivalAndID(t *testing.T) {
	got, err := read(t, helios+`1,u,a,1,COMPLETED,2026-01-05 13:00:00,0
10,u,a,2,CANCELLED,2026-01-05 12:00:00,1.5
9,v,b,8,COMPLETED,2026-01-05 12:00:00,60
4,v,b,0,COMPLETED,2026-01-05 12:00:00,60`)
	require.NoError(t, err)
	require.Equal(t, []Job{
		{ID: "9", User: "v", Team: "b", GPUs: 8, Submitted: noon, Duration: time.Minute, Line: 4},
		{ID: "10", User: "u", Team: "a", GPUs: 2, Submitted: noon, Duration: 1500 * time.Millisecond, Failed: true, Line: 3},
		{ID: "1", User: "u", Team: "a", GPUs: 1, Submitted: noon.Add(time.Hour), Line: 2},
	}, got.Jobs)
	require.Equal(t, Omissions{{"used no GPU", 1, "4"}}, got.Skipped)
}

func TestSacct(t *testing.T) {
	got, err := read(t, `JobID|JobName|User|Account|Submit|Start|Elapsed|State|AllocTRES
7|train|u.v|nlp|2026-01-05T12:00:00|2026-01-05T13:00:00|1-02:00:03|COMPLETED|cpu=8,gres/gpu:a100=4,gres/gpu=4,gres/gpumem=80G
7.batch|batch||nlp|2026-01-05T13:00:00|2026-01-05T13:00:00|1-02:00:03|COMPLETED|cpu=8,gres/gpu=4
8_1|sweep|w||2026-01-05T12:00:00|2026-01-05T12:00:00|05:00|CANCELLED by 1000|gres/gpu:a100=1,gres/gpu:v100=2
9|prep|w|nlp|2026-01-05T12:00:00|2026-01-05T12:00:00|00:05:00|COMPLETED|cpu=8
10|late|w|nlp|2026-01-05T12:00:00|2026-01-05T12:00:00|00:05:00|RUNNING|gres/gpu=1
11_[1-9]|queued|w|nlp|2026-01-05T12:00:00|Unknown|00:00:00|PENDING|
12|dropped|w|nlp|2026-01-05T12:00:00|None|00:00:00|CANCELLED by 1000|`)
	require.NoError(t, err)
	require.Equal(t, []Job{
		{ID: "7", User: "u.v", Team: "nlp", Name: "train", GPUs: 4, Submitted: noon, Duration: 26*time.Hour + 3*time.Second, Line: 2},
		{ID: "8_1", User: "w", Team: "default", Name: "sweep", GPUs: 3, Submitted: noon, Duration: 5 * time.Minute, Failed: true, Line: 4},
	}, got.Jobs)
	require.Equal(t, Omissions{{"used no GPU", 1, "9"}, {"had not ended", 2, "10"}, {"never started", 1, "12"}}, got.Skipped)
}

func TestSacctWithOtherColumns(t *testing.T) {
	got, err := read(t, "JobID|User|Submit|Start|End|ReqTRES\n7|u|2026-01-05T12:00:00|2026-01-05T13:00:00|2026-01-05T13:30:00|gres/gpu=2")
	require.NoError(t, err)
	require.Equal(t, []Job{{ID: "7", User: "u", Team: "default", GPUs: 2, Submitted: noon, Duration: 30 * time.Minute, Line: 2}}, got.Jobs)
}

func TestMistakes(t *testing.T) {
	const first = helios + "1,u,a,1,,2026-01-05,1\n"
	const sacct = "JobID|User|Submit|Elapsed|AllocTRES\n"
	for text, want := range map[string]string{
		helios:                                       "no job that ran on GPUs",
		"job_id,user\n1,u":                           `:1: no column "vc"`,
		"JobID|Account|State\n1|a|FAILED":            "as from: TZ=UTC sacct",
		sacct + "Total|||01:00:00|":                  ":2: Submit: empty",
		sacct + "1|u|2026-01-05|01:00:00|billing=8+": `:2: AllocTRES: "billing=8+" was cut short`,
		first + "1,u,a,1,,2026-01-05,1":              `:3: job "1" is also on line 2`,
		first + "2,u,a,1.5,,2026-01-05,1":            ":3: gpu_num: got 1.5",
		first + "2,u,a,1,,2026-01-05,-1":             ":3: duration: gives a runtime of -1",
		first + "2,u,,1,,2026-01-05,1":               ":3: vc: empty",
		first + "2,u,a,1,,2126-01-05,1":              ":3: submitted more than 20 years after",
	} {
		_, err := read(t, text)
		require.ErrorContains(t, err, want, text)
	}
}
