package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/test/rig"
)

func TestAURLWithoutAVersionIsNeverStale(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	flags := []string{"--simulate-gpus", "1x2", s.fetcher(`echo >> fetches; cp source $2/set`)}
	up := s.up(flags...)
	const read, url = `cat $ALLOT_DATA_D/set`, "store://bucket/set"
	fetches := func() int { return strings.Count(s.read("fetches"), "\n") }
	for _, content := range []string{"one", "two"} {
		s.write("source", content)
		id := s.submit(read, "--data", "d="+url)
		assert.Equal(t, content, s.output(id))
		assert.Equal(t, 1, s.job(id).Attempt)
		assert.Equal(t, "one", s.output(s.submit(read, "--data", "d@v1="+url)))
	}
	require.Equal(t, 3, fetches())

	require.Zero(t, up.end(syscall.SIGTERM))
	s.write("source", "three")
	s.up(flags...)
	first, err := strconv.Atoi(s.submit(read, "--data", "d="+url, "--array", "1-6"))
	require.NoError(t, err)
	for task := range 6 {
		assert.Equal(t, "three", s.output(fmt.Sprint(first+task)))
	}
	assert.Equal(t, 4, fetches(), "one fetch serves a sweep")

	// A job gets what the job that it waited for has made, although the URL was fetched after its submission.
	maker := s.submit(s.until("make") + "; echo four > source")
	user := s.submit(read, "--data", "d="+url, "--after-ok", maker)
	assert.Equal(t, "three", s.output(s.submit(read, "--data", "d="+url)))
	s.write("make", "")
	assert.Equal(t, "four", s.output(user))
}

func TestAnEarlierJobStartsWhileAURLIsFetchedForALaterOne(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("source", "one")
	s.up("--simulate-gpus", "1x1", s.fetcher(`cp source $2/set; echo >> fetches; [ ! -e slow ] || `+s.until("fast")))
	const read, data = `cat $ALLOT_DATA_D/set`, "--data=d=store://bucket/set"
	s.submit(s.until("free"), "--time-limit", "1m")
	earlier := s.submit(read, data, "--time-limit", "1m")
	rig.Eventually(t, "it is staged ahead", func() bool { return strings.Contains(s.allot("data"), "cached") })
	s.write("source", "two")
	s.write("slow", "")
	later := s.submit(read, data, "--time-limit", "1m")
	rig.Eventually(t, "it is fetched again", func() bool { return s.read("fetches") == "\n\n" })
	s.write("free", "")
	assert.Equal(t, "one", s.output(earlier))
	s.write("fast", "")
	assert.Equal(t, "two", s.output(later))
}
