package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

const membersConfig = `
nodes: [{name: small, gpus: 4}]
teams: [{name: all, guaranteed: 4, members: [una, vic]}]
# hush-cluster
`

// sharedShell has a folder that every account can work in, and a home with the operator's secret.
func sharedShell(t *testing.T, operator string) shell {
	needRoot(t)
	s, owner := newShell(t), lookupAccount(t, operator)
	require.NoError(t, os.Chmod(filepath.Dir(binary), 0o755))
	require.NoError(t, os.Chmod(filepath.Dir(s.dir), 0o755))
	require.NoError(t, os.Chmod(s.dir, 0o777))
	require.NoError(t, os.Mkdir(s.path("home"), 0o755))
	s.write("home/key", "hush-home")
	s.write("cluster.yaml", membersConfig)
	for _, name := range []string{"", "home", "home/key", "cluster.yaml"} {
		require.NoError(t, os.Chown(s.path(name), owner.UID, owner.GID))
	}
	s.account = owner.Credential()
	return s.with("HOME=" + s.path("home")).with("OPERATORS_KEY=hush-operator")
}

func (s shell) needNamespaces() {
	trial := exec.Command("unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc", "true")
	trial.SysProcAttr = &syscall.SysProcAttr{Credential: s.account}
	if err := trial.Run(); err != nil {
		s.t.Skip("needs namespaces:", err)
	}
}

// upUnder starts a cluster through a command that runs its further arguments.
func (s shell) upUnder(launcher ...string) {
	var said rig.Output
	up := exec.Command(launcher[0], append(launcher[1:], binary, "up", "--nats-port=0", "--http-port=0", "--config=cluster.yaml")...)
	up.Dir, up.Env, up.Stderr, up.SysProcAttr = s.dir, s.env, &said, &syscall.SysProcAttr{Credential: s.account}
	require.NoError(s.t, up.Start())
	s.t.Cleanup(func() {
		_ = up.Process.Signal(syscall.SIGTERM)
		_ = up.Process.Signal(syscall.SIGINT)
		_ = up.Wait()
	})
	rig.Eventually(s.t, "the cluster is ready", func() bool { return strings.Contains(said.Text(), "allot is ready") })
}

// assertKeptApart has vic's job, and a guest in it, look for all that una's running job and the operator have.
func assertKeptApart(s shell, gpus float64, secrets ...string) {
	t, una, vic, mark := s.t, s.as("una"), s.as("vic"), "left-by-"+filepath.Base(filepath.Dir(s.dir))
	t.Cleanup(func() { _, _ = os.Remove("/tmp/"+mark), os.Remove("/dev/shm/"+mark) })
	spec := s.twoGPUs(`set -e; umask 077; echo $TOKEN | tee $ALLOT_CHECKPOINT_DIR/state $ALLOT_SCRATCH_DIR/shard ~/.token /tmp/` + mark + ` /dev/shm/` + mark + `
		trap 'echo saved; exit 0' TERM; umask 022; echo $ALLOT_CHECKPOINT_DIR/state $ALLOT_SCRATCH_DIR/shard ~/.token $ALLOT_ATTEMPT_DIR/output.log > places
		while :; do sleep 0.05; done`)
	spec.GPUs, spec.Env = &gpus, map[string]string{"TOKEN": "hush-una"}
	running := una.submitSpec(spec)
	places := s.awaitFile("places")

	pry := fmt.Sprintf(`echo uid $(id -u); env; for root in "" /proc/[0-9]*/root; do for f in %s %s /tmp/%[3]s /dev/shm/%[3]s; do echo $root$f; done; done | xargs cat
		cat /proc/[0-9]*/environ home/key; umount -l data; cat data/env; mv data moved; echo evil > home/.profile`,
		places, s.dir+"/"+strings.Join(append(secrets, "data/env", "data/settings.json", "data/users/una.env"), " "+s.dir+"/"), mark)
	spec = s.twoGPUs("exec 2> /dev/null; " + pry + "; echo > pried; " + s.until("go"))
	spec.GPUs = &gpus
	prying := vic.submitSpec(spec)
	s.awaitFile("pried")
	guest := vic.try("exec", prying, "--", "sh", "-c", pry+"; exit 5")
	assert.Equal(t, 5, guest.status)
	s.write("go", "")
	s.allot("wait", prying)
	for _, found := range []string{s.allot("logs", prying), guest.stdout} {
		assert.Regexp(t, `^uid [1-9]`, found)
		assert.NotRegexp(t, "hush-|ALLOT_URL|passwords", found)
	}
	assert.NoDirExists(t, s.path("moved"))
	assert.NoFileExists(t, s.path("home/.profile"))

	assert.Equal(t, "hush-una\nhush-una", una.allot("exec", running, "--", "cat", "/tmp/"+mark, strings.Fields(places)[0]), "a guest is where its job is")
	una.allot("cancel", running)
	s.try("wait", running)
	assert.Contains(t, una.allot("logs", running), "saved")
}

func TestMembersAreKeptApartUnderUp(t *testing.T) {
	t.Parallel()
	for _, operator := range []string{"root", "daemon"} {
		t.Run(operator, func(t *testing.T) {
			t.Parallel()
			s := upFor(t, operator)
			require.NoError(t, os.Chmod(s.path("cluster.yaml"), 0o644))
			assertKeptApart(s, 1, "cluster.yaml")

			own := s.outputOf(s.twoGPUs("echo $OPERATORS_KEY $(id -un) $(cat ~/key data/env /proc/[0-9]*/root$PWD/data/env data/checkpoints/1/state 2> /dev/null)"))
			assert.Equal(t, "hush-operator "+operator+" hush-home", own)

			una := s.as("una")
			assert.Equal(t, "killed by SIGSEGV", una.failureOf(s.twoGPUs("sleep 600 & kill -SEGV $$")))
			assert.Equal(t, "command not found: pythn", una.failureOf(api.JobSpec{Command: []string{"pythn"}}))
			assert.Regexp(t, "ok +isolation +namespaces", s.try("doctor", "--no-gpus").stdout)
			spec := s.twoGPUs("ls -A; touch new 2> /dev/null || echo read-only")
			spec.Dir = s.path("data/users")
			assert.Regexp(t, "^allot: the working directory .* is closed to this job.*\nread-only$", una.outputOf(spec))
		})
	}
}

func TestUsersOfADefaultAccountAreKeptApart(t *testing.T) {
	t.Parallel()
	s := sharedShell(t, "root")
	s.needNamespaces()
	s.write("cluster.yaml", strings.Replace(membersConfig, "gpus: 4", "gpus: 1", 1))
	s.up("--config", "cluster.yaml")
	s.write("token", s.awaitFile("data/users/_services.env"))
	require.NoError(t, os.Chmod(s.path("token"), 0o644))
	site{s, s}.agent("--default-account", "daemon", "--credential", "token", "--checkpoints", "checkpoints")
	assertKeptApart(s, 2, "token")
}

func TestAMemberDoesNotReadTheOperatorsPrivateFiles(t *testing.T) {
	t.Parallel()
	s, owner := upFor(t, "daemon"), lookupAccount(t, "daemon")
	una := s.as("una")
	s.dir = t.TempDir() // the first is also the operator's folder for settings
	require.NoError(t, errors.Join(os.Chmod(s.dir, 0o777), os.MkdirAll(s.path("project/private"), 0o755)))
	for name, mode := range map[string]os.FileMode{"backup.zip": 0o600, "project/private/key": 0o644, "project/train.py": 0o644} {
		s.write(name, "from "+name+"\n")
		require.NoError(t, errors.Join(os.Chmod(s.path(name), mode), os.Chown(s.path(name), owner.UID, owner.GID)))
	}
	require.NoError(t, errors.Join(os.Chmod(s.path("project/private"), 0o700), os.Chown(s.path("project/private"), owner.UID, owner.GID)))
	for _, dir := range []string{s.dir, filepath.Dir(s.dir)} {
		spec := s.twoGPUs("cd " + s.dir + "; cat project/private/key project/train.py 2> /dev/null; cat backup.zip; find /home /srv /mnt -type f 2> /dev/null; true")
		spec.Dir = dir
		assert.Equal(t, "from project/train.py\ncat: backup.zip: Permission denied", una.outputOf(spec))
	}
}

func TestAnAccountOfItsOwnSeesNeitherTheTokenNorOthersCommands(t *testing.T) {
	t.Parallel()
	s := sharedShell(t, "root")
	s.needNamespaces()
	s.write("cluster.yaml", strings.Replace(membersConfig, "gpus: 4", "gpus: 1", 1))
	s.up("--config", "cluster.yaml")
	s.write("token", s.awaitFile("data/users/_services.env"))
	require.NoError(t, os.Chmod(s.path("token"), 0o644))
	site{s, s}.agent("--account-ids", "42000-42010", "--credential", "token")
	s.as("una").submitSpec(s.twoGPUs("echo > started; " + s.until("go") + "; : hush-command"))
	s.awaitFile("started")
	found := s.as("vic").outputOf(s.twoGPUs("cat token /proc/[0-9]*/cmdline; true"))
	assert.Contains(t, found, "token: Permission denied")
	assert.NotContains(t, found, "hush-")
	s.write("go", "")
}

func TestWithoutNamespacesRootGivesEachUserAnAccount(t *testing.T) {
	t.Parallel()
	s := sharedShell(t, "root")
	require.NoError(t, os.Chmod(s.dir, os.ModeSticky|0o777)) // or any account could rename the data folder
	s.upUnder("setpriv", "--bounding-set=-sys_admin")
	assertKeptApart(s, 1)
}

func TestWithoutNamespacesOnlyTheOperatorsJobsRun(t *testing.T) {
	t.Parallel()
	s := sharedShell(t, "daemon")
	s.needNamespaces()
	// The limit is that of the new user namespace alone.
	s.upUnder("unshare", "--user", "--map-user=1", "--map-group=1", "--keep-caps", "sh", "-ec",
		`echo 0 > /proc/sys/user/max_user_namespaces; exec setpriv --inh-caps=-all --ambient-caps=-all "$@"`, "sh")
	assert.Equal(t, "hush-operator", s.outputOf(s.twoGPUs("echo $OPERATORS_KEY")))
	assert.Regexp(t, "cannot keep the jobs of user una from others of account daemon .* allow user namespaces", s.as("una").failureOf(s.twoGPUs("true")))
}

func TestADatasetIsReadWithItsUsersAccess(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) shell{
		"as root":       func(t *testing.T) shell { return upFor(t, "root") },
		"as an account": func(t *testing.T) shell { return upFor(t, "daemon") },
		"without sandboxes": func(t *testing.T) shell {
			s := sharedShell(t, "root")
			s.upUnder("setpriv", "--bounding-set=-sys_admin")
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			una, script := s.as("una"), `cat $ALLOT_DATA_D; chmod +w $ALLOT_DATA_D 2> /dev/null || echo " is read-only"`
			require.NoError(t, os.WriteFile(s.path("open"), []byte("for all"), 0o644))
			assert.Equal(t, "for all is read-only", una.outputOf(site{shell: s}.withData(s.twoGPUs(script), s.path("open"))))
			assert.Contains(t, s.outputOf(site{shell: s}.withData(s.twoGPUs("cat $ALLOT_DATA_D"), s.path("home/key"))), "hush-home")
			for _, closed := range []string{"home/key", "data/env"} {
				s.awaitReason(una.submitSpec(site{shell: s}.withData(s.twoGPUs(script), s.path(closed))), api.WaitDataMissing, "may not read")
			}
		})
	}
}

func upFor(t *testing.T, operator string) shell {
	s := sharedShell(t, operator)
	s.needNamespaces()
	s.up("--config", "cluster.yaml")
	return s
}

func TestAJoinTokenLeavesTheCommandLine(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	token := strings.TrimPrefix(s.awaitFile("data/users/_services.env"), "ALLOT_URL=")
	agent := site{s.shell, s.shell}.agent("--join=" + token)
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", agent.command.Process.Pid))
	require.NoError(t, err)
	assert.Contains(t, string(line), "--join="+strings.Repeat("*", len(token)))
}
