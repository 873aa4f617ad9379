package replay

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"

	"github.com/allotproject/allot/lab/trace"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/text/document"
)

// Setup is a cluster and the jobs to replay on it.
type Setup struct {
	Cluster cluster.Config
	Trace   *trace.Trace
	// History, if set, is what the forecaster has seen before the trace begins.
	History *trace.Trace
	Losses  Losses
	// Services run beside the jobs, under the [ServingPolicies] only.
	Services []Service

	workloads workloads         // by profile, if jobs may share GPUs
	teams     map[string]string // the cluster's name for each team of the trace
}

// servingTeam owns the services that name no team, in a cluster that has none.
const servingTeam = "serving"

// maxServingSpan is short because traffic is replayed row by row, even where no job comes.
const maxServingSpan = 2 * 366 * day

// New fits a cluster to a trace, and to any services beside it.
func New(config cluster.Config, jobs *trace.Trace, services ...Service) (*Setup, error) {
	if len(services) > 0 && jobs.Span() > maxServingSpan {
		return nil, jobs.Mistake(jobs.Jobs[len(jobs.Jobs)-1], "submitted more than 2 years after the job on line %d, which is the limit beside services; check both dates", jobs.Jobs[0].Line)
	}
	s := &Setup{Cluster: unrestricted(config), Trace: jobs, Services: slices.Clone(services), teams: map[string]string{}}
	for _, team := range jobs.Teams() {
		s.teams[team] = validName(team)
	}
	if len(config.Teams) == 0 {
		s.makeUpTeams()
	}
	known := s.Cluster.TeamNames()
	for _, job := range jobs.Jobs {
		if !slices.Contains(known, s.TeamOf(&job)) {
			return nil, jobs.Mistake(job, "%s; add it to the cluster file", document.Unknown("team", s.TeamOf(&job), known))
		}
	}
	if err := s.Cluster.Validate(); err != nil {
		return nil, fmt.Errorf("the teams of %s do not make a cluster: %w", jobs.File, err)
	}
	return s, nil
}

// makeUpTeams guarantees each service its peak, and the teams of the trace equal shares of the rest.
func (s *Setup) makeUpTeams() {
	guarantee := func(team string, gpus int) {
		i := slices.IndexFunc(s.Cluster.Teams, func(t cluster.Team) bool { return t.Name == team })
		if i < 0 {
			i, s.Cluster.Teams = len(s.Cluster.Teams), append(s.Cluster.Teams, cluster.Team{Name: team})
		}
		s.Cluster.Teams[i].Guaranteed += gpus
	}
	rest := s.GPUs()
	for i := range s.Services {
		service := &s.Services[i]
		gpus := min(rest, service.Peak()*service.ReplicaGPUs())
		service.Team, rest = cmp.Or(service.Team, servingTeam), rest-gpus
		guarantee(service.Team, gpus)
	}
	teams := s.Trace.Teams()
	for i, team := range teams {
		guarantee(s.teams[team], (rest+len(teams)-1-i)/len(teams))
	}
}

// unrestricted drops the settings that would turn a trace's jobs away or cut them short, and leaves only GPUs to
// constrain placement.
func unrestricted(config cluster.Config) cluster.Config {
	config.Nodes, config.Teams = slices.Clone(config.Nodes), slices.Clone(config.Teams)
	for i := range config.Nodes {
		node := &config.Nodes[i]
		node.Fabric, node.CPUs, node.MemoryMiB = "", 0, 0
	}
	for i := range config.Teams {
		team := &config.Teams[i]
		team.Members, team.Tiers, team.DefaultTimeLimit, team.MaxTimeLimit = nil, nil, 0, 0
	}
	return config
}

// TeamOf is the cluster's name for a job's team.
func (s *Setup) TeamOf(job *trace.Job) string { return s.teams[job.Team] }

// GPUs is the size of the cluster.
func (s *Setup) GPUs() int { return cluster.CountGPUs(s.Cluster.Nodes) }

var notInNames = regexp.MustCompile(`^[^A-Za-z0-9]+|[^A-Za-z0-9_-]+`)

// validName keeps a name that is valid. Any other is respelled, with a checksum that keeps it apart from its like.
func validName(name string) string {
	if cluster.CheckName("", name) == nil {
		return name
	}
	respelled := notInNames.ReplaceAllString(name, "-")
	if respelled == "" || respelled[0] == '-' {
		respelled = "x" + respelled
	}
	return fmt.Sprintf("%.54s-%08x", respelled, crc32.ChecksumIEEE([]byte(name)))
}
