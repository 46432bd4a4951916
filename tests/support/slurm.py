"""A real one-node SLURM on loopback, private to one test."""

import contextlib
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.commands import ENVIRONMENT, wait_for

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.sock,cred_expire=10
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdLogFile={home}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=2,batch_sched_delay=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=2000
PartitionName=p Nodes=ALL Default=YES State=UP
"""


def _free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


class Cluster:
    def __init__(self, home):
        self.env = {"SLURM_CONF": str(home / "slurm.conf")}

    def __call__(self, *arguments, check=True):
        env = ENVIRONMENT | self.env
        return subprocess.run(
            arguments, env=env, check=check, capture_output=True, text=True
        ).stdout


@contextlib.contextmanager
def cluster():
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        home.chmod(0o755)
        slurm = Cluster(home)

        def daemon(*arguments):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen(arguments, env=os.environ | slurm.env, **quiet)
            stack.callback(process.wait, 60)
            stack.callback(process.terminate)

        host = socket.gethostname().split(".")[0]
        text = CONFIGURATION.format(home=home, host=host, ports=_free_ports())
        (home / "slurm.conf").write_text(text)
        slurm("mungekey", "-c", "-k", f"{home}/munge.key")
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        daemon("munged", "--foreground", f"--socket={home}/munge.sock", *files)
        wait_for((home / "munge.sock").exists)
        daemon("slurmctld", "-D")
        daemon("slurmd", "-D")
        wait_for(lambda: "idle" in slurm("sinfo", "-h", "-o", "%T", check=False))
        stack.callback(wait_for, lambda: not slurm("squeue", "-h"))
        stack.callback(slurm, "scancel", "--partition=p")
        yield slurm
