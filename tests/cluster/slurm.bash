# A Slurm cluster of two nodes on this machine, with all its files in one folder.

start_slurm() {
    local state=$1 host
    host=$(hostname -s)
    export SLURM_CONF=$state/slurm.conf
    mkdir -p "$state"/{control,node1,node2}
    mungekey --create --keyfile "$state/munge.key"
    cat >"$SLURM_CONF" <<CONF
ClusterName=tracelines
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/control
SlurmdSpoolDir=$state/%n
SlurmctldPidFile=$state/control.pid
SlurmdPidFile=$state/%n.pid
SlurmctldLogFile=$state/control.log
SlurmdLogFile=$state/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
ReturnToService=2
SlurmdParameters=config_overrides
NodeName=node1 NodeHostname=$host NodeAddr=127.0.0.1 Port=17001 CPUs=1
NodeName=node2 NodeHostname=$host NodeAddr=127.0.0.1 Port=17002 CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
CONF
    munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" --pid-file "$state/munge.pid" \
        --log-file "$state/munge.log" --seed-file "$state/munge.seed" 2>/dev/null 3>&-
    slurmctld 3>&-
    slurmd -N node1 3>&-
    slurmd -N node2 3>&-
    for _ in {1..100}; do
        [ "$(sinfo --noheader --states idle --format %D 2>/dev/null)" != 2 ] || return 0
        sleep 0.2
    done
    tail "$state"/*.log >&2
    return 1
}

stop_slurm() {
    cat "$1"/*.pid | xargs kill
}
