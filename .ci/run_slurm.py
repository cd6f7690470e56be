"""Train on a real one-node Slurm, cancel a job in mid-pass, and compare with a local run.

    sudo .venv/bin/python .ci/run_slurm.py

It needs root, the extra `slurm`, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
Slurm runs in network, mount, host name and process namespaces of its own: it can reach nothing,
its configuration is never on the real disk, and all of it ends with this script.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from asrkit.bundled import ROOT

CONFIG_FOLDER = Path("/etc/slurm")
PROGRAMS = ("unshare", "ip", "munged", "slurmctld", "slurmd", "sbatch")
NAMESPACES = ["--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
NODE, ADDRESS = "node", "192.0.2.1"  # an address kept for documentation
SCHEDULE = {
    "shards": 2,
    "held_back": 0,
    "training": {"passes": 1, "mixtures": [2], "passes_after_split": [1]},
}
QUEUED_RULES = {"rule_features", "rule_flat_start", "rule_accumulate"}
MOST_GROUPS = 4  # the training, the features of each test shard, and the results
PATIENCE = 600  # seconds, before it counts as hung

SLURM_CONF = """\
ClusterName=asrkit
SlurmctldHost={node}({address})
SlurmUser=root
StateSaveLocation={work}/state
SlurmdSpoolDir={work}/spool
SlurmctldLogFile={work}/slurmctld.log
SlurmdLogFile={work}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=3600
KillWait=2
NodeName={node} NodeAddr={address} CPUs=4 RealMemory=16000
PartitionName=main Nodes={node} Default=YES MaxTime=60 State=UP
"""


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def wait_for(what: str, found: Callable[[], str]) -> str:
    deadline = time.monotonic() + PATIENCE
    while not (result := found()):
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.1)
    return result


def refuse_unless_safe() -> None:
    if "SLURM_CONF" in os.environ or (CONFIG_FOLDER / "slurm.conf").exists():
        sys.exit("this machine has a Slurm configuration already; run this on one that has none")
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        sys.exit(f"{', '.join(missing)} not found; the head of {__file__} names the packages")
    if os.geteuid():
        sys.exit("starting Slurm needs root")


def isolate(work: Path) -> None:
    """Slurm wants an address beside loopback. Both ends of this link stay in the namespace."""
    (work / "hosts").write_text(f"127.0.0.1 localhost\n{ADDRESS} {NODE}\n")
    output("mount", "--bind", str(work / "hosts"), "/etc/hosts")
    for folder in CONFIG_FOLDER, "/run":
        output("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", str(folder))
    output("hostname", NODE)
    output("ip", "link", "add", "name", "near", "type", "veth", "peer", "name", "far")
    output("ip", "address", "add", f"{ADDRESS}/24", "dev", "near")
    for link in "lo", "near", "far":
        output("ip", "link", "set", "dev", link, "up")


def start_slurm(work: Path) -> None:
    """The executor drops SLURM_CONF, so the configuration has to be in the default place."""
    conf = SLURM_CONF.format(node=NODE, address=ADDRESS, work=work)
    (CONFIG_FOLDER / "slurm.conf").write_text(conf)
    (CONFIG_FOLDER / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    for folder in work / "state", work / "spool", Path("/run/munge"):
        folder.mkdir()
    (work / "munge.key").touch(0o600)
    (work / "munge.key").write_bytes(os.urandom(128))
    files = (f"--{kind}-file={work}/munge.{kind}" for kind in ("key", "log", "pid", "seed"))
    output("munged", "--force", *files)
    output("slurmctld")
    output("slurmd")
    wait_for("the node", lambda: output("sinfo", "--noheader", "--states=idle", "--format=%N"))


def train(work: Path, results: str, *options: str) -> subprocess.Popen:
    demo = ROOT / "data" / "demo"
    command = [
        sys.executable, "-m", "asrkit", "train", str(demo / "manifest.csv"), "--recipe=connected",
        f"--lexicon={demo / 'lexicon.txt'}", "--config=config.yaml", f"--results={results}",
        "--", "--quiet", "rules", "host", *options,
    ]  # fmt: skip
    return subprocess.Popen(command, cwd=work)


def jobs(*options: str) -> list[list[str]]:
    """The id, state and comment of each. A comment names the rule and the folder."""
    listing = output("squeue", "--noheader", "--format=%i %T %k", *options)
    return [line.split() for line in listing.splitlines()]


def cancel_in_mid_pass(run: subprocess.Popen, logs: Path) -> str:
    """Returns the job's comment. One that compiles is inside its pass, and will be for seconds."""

    def compiling() -> str:
        if run.poll() is not None:
            sys.exit("the run ended before a job could be cancelled")
        passes = logs.glob("rule_accumulate/*/*.log")
        return next((log.stem for log in passes if "compiling kernels" in log.read_text()), "")

    job = wait_for("a pass", compiling)
    output("scancel", job)
    return jobs("--states=all", f"--jobs={job}")[0][2]


def models(results: Path) -> dict[Path, bytes]:
    files = [*results.glob("hmm*/*"), *results.glob("final/*"), *results.glob("test/*")]
    return {path.relative_to(results): path.read_bytes() for path in files}


def train_on_slurm(work: Path, results: str) -> subprocess.Popen:
    return train(
        work, results, "--workflow-profile=slurm", "--slurm-status-command=squeue",
        "--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1",
        "--slurm-no-account",
    )  # fmt: skip


def finish(run: subprocess.Popen, results: Path) -> None:
    if run.wait(PATIENCE):
        for log in results.glob(".snakemake/slurm_logs/**/*.log"):
            print(f"{log}:\n{log.read_text()}")
        sys.exit(f"training in {results.name} failed")


def compare(results: Path, local_results: Path) -> None:
    cluster, local = models(results), models(local_results)
    if Path("hmm3/hmmdefs") not in local:
        sys.exit("the local run left no hmm3 to compare")
    if different := sorted(str(p) for p in cluster | local if cluster.get(p) != local.get(p)):
        sys.exit(f"not the same as in the local run: {', '.join(different)}")
    print(f"{results.name}: {len(local)} files are the same as in a local run")


def check_scattered(work: Path) -> None:
    (work / "config.yaml").write_text(json.dumps(SCHEDULE))
    # The kernel cache is cold, so the first jobs all compile and fill it at once.
    os.environ["NUMBA_CACHE_DIR"] = str(work / "kernels")
    run = train_on_slurm(work, "scattered")
    cancelled = cancel_in_mid_pass(run, work / "scattered" / ".snakemake" / "slurm_logs")
    finish(run, work / "scattered")
    finish(train(work, "local"), work / "local")
    queued = sorted(jobs("--states=all"), key=lambda job: int(job[0]))
    print("\n".join(" ".join(job) for job in queued))
    if [state for _, state, what in queued if what == cancelled] != ["CANCELLED", "COMPLETED"]:
        sys.exit(f"{cancelled} was not cancelled and then retried")
    if sum(state != "COMPLETED" for _, state, _ in queued) > 1:
        sys.exit("a job failed that was not cancelled")
    if (rules := {what.split("_wildcards")[0] for _, _, what in queued}) != QUEUED_RULES:
        sys.exit(f"the queued rules should be {QUEUED_RULES}, and were {rules}")
    compare(work / "scattered", work / "local")


def check_grouped(work: Path) -> None:
    (work / "config.yaml").write_text(json.dumps(SCHEDULE | {"scatter": False}))
    before = len(jobs("--states=all"))
    finish(train_on_slurm(work, "grouped"), work / "grouped")
    if (queued := len(jobs("--states=all")) - before) > MOST_GROUPS:
        sys.exit(f"the steps were not grouped: {queued} jobs were queued")
    compare(work / "grouped", work / "local")


def main() -> None:
    os.environ["PATH"] += f"{os.pathsep}/usr/sbin"
    refuse_unless_safe()
    if os.getpid() == 1 and sys.argv[1:2] == ["--inside"]:
        work = Path(sys.argv[2])
        isolate(work)
        start_slurm(work)
        check_scattered(work)
        check_grouped(work)
        return
    with tempfile.TemporaryDirectory(prefix="asrkit-slurm-") as scratch:
        inside = [sys.executable, __file__, "--inside", scratch]
        sys.exit(subprocess.run(["unshare", *NAMESPACES, *inside], check=False).returncode)


if __name__ == "__main__":
    main()
