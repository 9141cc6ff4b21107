# Starts an sshd and a one-node Slurm, inside the namespaces that "run" made.
# They end with those namespaces.

# eventually COMMAND...: it succeeds within a minute.
eventually() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline)) || {
			echo "never succeeded: $*" >&2
			tail -n 10 "$SERVERS"/*.log >&2
			return 1
		}
		sleep 0.2
	done
}

# node1 and node2 are the sshd's two ports. Nothing listens on the port of "down".
start_sshd() {
	ssh-keygen -q -t ed25519 -N '' -f host_key
	ssh-keygen -q -t ed25519 -N '' -f user_key
	echo "nodes $(<host_key.pub)" >known_hosts
	cat >sshd_config <<-END
		ListenAddress 127.0.0.1:2201
		ListenAddress 127.0.0.1:2202
		HostKey "$PWD/host_key"
		AuthorizedKeysFile "$PWD/user_key.pub"
		PidFile none
		StrictModes no
		PasswordAuthentication no
		PermitUserRC no
		SetEnv "PATH=$PATH" "HOME=$PWD/home"
		ForceCommand cd && echo "\$SSH_CONNECTION" >>logins && eval "\$SSH_ORIGINAL_COMMAND"
	END
	cat >ssh_config <<-END
		Host node1
		Port 2201
		Host node2
		Port 2202
		Host down
		Port 2203
		Host *
		HostName 127.0.0.1
		HostKeyAlias nodes
		IdentityFile "$PWD/user_key"
		UserKnownHostsFile "$PWD/known_hosts"
		BatchMode yes
	END
	export PARALLEL_SSH="ssh -F $PWD/ssh_config"

	# The hosts see an empty folder where the tests keep their files.
	mkdir -p home /run/sshd "$BATS_RUN_TMPDIR/test"
	unshare --mount sh -c 'mount -t tmpfs none "$1" && /usr/sbin/sshd -f "$2/sshd_config" -E "$2/sshd.log"' \
		sshd "$BATS_RUN_TMPDIR/test" "$PWD" 3>&- 4>&-
	eventually ssh -F ssh_config node1 true
}

node_is_idle() {
	[ "$(sinfo --noheader --format %T)" = idle ]
}

start_slurm() {
	mungekey --create --keyfile munge.key
	munged --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" \
		--pid-file "$PWD/munge.pid" --seed-file "$PWD/munge.seed" --log-file "$PWD/munge.log" 3>&- 4>&-

	mkdir state spool
	cat >slurm.conf <<-END
		ClusterName=aisim
		SlurmctldHost=localhost(127.0.0.1)
		CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
		AuthInfo=socket=$PWD/munge.socket
		StateSaveLocation=$PWD/state
		SlurmdSpoolDir=$PWD/spool
		SlurmctldPidFile=$PWD/slurmctld.pid
		SlurmdPidFile=$PWD/slurmd.pid
		SlurmctldLogFile=$PWD/slurmctld.log
		SlurmdLogFile=$PWD/slurmd.log
		MailProg=/bin/true
		ProctrackType=proctrack/pgid
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SchedulerParameters=batch_sched_delay=0,sched_interval=1
		SlurmdParameters=config_overrides
		NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
		PartitionName=all Nodes=ALL Default=YES
	END
	export SLURM_CONF=$PWD/slurm.conf
	slurmctld 3>&- 4>&-
	slurmd 3>&- 4>&-
	eventually node_is_idle
}

setup_suite() {
	if ! grep -qzx aisim-cluster /proc/1/cmdline; then
		echo "these tests change the network and the mounts; start them with tests/cluster/run" >&2
		return 1
	fi
	hostname localhost
	mount -t tmpfs none /run
	ip link set lo up
	# Slurm's look-ups fail on a machine that has no address but 127.0.0.1.
	ip address add 127.0.0.2/8 dev lo

	export SERVERS=$TMPDIR/servers
	export -f eventually
	mkdir "$SERVERS"
	cd "$SERVERS" || return
	start_sshd
	start_slurm
	cd "$OLDPWD" || return
}
