# What error messages do and do not prove. `stressrig explain --signatures FILE` adds rows of your own
# in this format, which docs/explain.md describes.
#
# The first row that matches a line is taken. Among hints, an earlier row outranks a later one.
# Detectors use the rows that have a symptom.

signatures:
  # Lines that only look alarming.
  - pattern: 'NCCL INFO .*(Connection refused|No such file|retrying)|socket (cannot be initialized|has failed to connect).*errno: 97'
    shows: nothing
  - pattern: 'Unable to register cu\w+ factory|failed call to cuInit|OUT_OF_RANGE: End of sequence|OOMKilled"?: false'
    shows: nothing
  # Source code in a traceback, as Python and Jupyter print it.
  - pattern: '^(\S*\d\S* ){0,3} {4,}(raise|except|if|elif|assert|return|print|warnings\.warn|log(ger|ging)?\.\w+)[ (]|^(-+> *| +)\d+ +[a-z]\w*[ (.]'
    shows: nothing

  # Special cases of the proofs below. They come first because they mean something else.
  - pattern: '(ibv_reg_mr|ibv_create_[a-z]+) failed .*Cannot allocate memory'
    cause: [network, host_oom]
    why: InfiniBand could not pin memory, usually because the limit on locked memory is too low.
    confirm: Run `ulimit -l` inside the job; it should say unlimited.
  - pattern: '\[Errno 5\] Input/output error\s*$'
    after: '\bprint\(|std(out|err)\.(write|flush)|\bfp\.(write|flush)'
    cause: [hangup, storage_error]
    why: A write to stdout or stderr failed, which happens after the terminal has closed.
  - pattern: '\[Errno 28\] No space left on device\s*$'
    after: 'SemLock\(|shm_open\('
    shows: proof
    cause: shm_exhaustion
    why: /dev/shm is full.

  # Proof.
  - pattern: 'CUDA out of memory|CUDA error: out of memory|CUDA_ERROR_OUT_OF_MEMORY|OOM when allocating tensor.*GPU|HIP out of memory|Cuda failure (2 )?.out of memory'
    shows: proof
    symptom: device_out_of_memory
    cause: device_oom
    why: An allocation on the GPU failed. PyTorch prints its hint on fragmentation even when memory is not fragmented.
  - pattern: 'error: (?P<node>[\w.-]+): task (?P<task>\d+): Out Of Memory'
    shows: proof
    cause: host_oom
    why: Slurm detected an OOM kill in the job's cgroup.
  - pattern: 'oom_kill event|oom-kill event|: Out Of Memory|OUT_OF_MEMORY +0:125|JobState=OUT_OF_MEMORY|Exceeded (job|step) memory limit'
    shows: proof
    cause: host_oom
    why: Slurm saw the job reach its memory limit.
  - pattern: 'TERM_MEMLIMIT|PBS: job killed: p?v?mem |killed due to the node running low on memory'
    shows: proof
    cause: host_oom
    why: The scheduler killed the job for using too much memory.
  - pattern: '[Oo]ut of memory: Kill(ed)? process|OOMKilled'
    shows: proof
    cause: host_oom
    why: The kernel's OOM killer killed a process, which is not necessarily the one whose memory grew.
  - pattern: 'DefaultCPUAllocator: (can.{1,6}t allocate|not enough memory)|std::bad_alloc|\b(_Array)?MemoryError\b|Cannot allocate memory|OOM when allocating tensor.*CPU'
    shows: proof
    symptom: out_of_memory
    cause: host_oom
    why: An allocation of host memory failed.
  - pattern: 'CANCELLED AT .* DUE TO NODE FAILURE|JobState=NODE_FAIL|Node failure on (?P<node>[\w.-]+)'
    shows: proof
    cause: node_lost
    why: Slurm lost one of the job's nodes.
  - pattern: 'DUE TO (TIME LIMIT|PREEMPTION)|JobState=(TIMEOUT|DEADLINE|PREEMPTED)|PBS: job killed: walltime|TERM_(RUNLIMIT|PREEMPT)'
    shows: proof
    cause: preemption
    may_follow: true
    why: The scheduler ended the job.
  - pattern: 'JOB \d+ ON [\w.-]+ CANCELLED AT|JobId=[\d_+]+ JobState=CANCELLED'
    shows: proof
    cause: process_killed
    may_follow: true
    why: The whole job was cancelled, for example with scancel.
  - pattern: 'Too many open files|items of ancdata'
    shows: proof
    symptom: too_many_files
    cause: fd_exhaustion
    why: A process ran out of file descriptors.
  - pattern: '(/shm\b|</torch_|shared memory).*No space left on device|No space left on device.*/shm\b|unable to allocate shared memory\(shm\)'
    shows: proof
    symptom: no_shared_memory
    cause: shm_exhaustion
    why: /dev/shm is full.
  - pattern: 'No space left on device|Disk quota exceeded'
    shows: proof
    symptom: no_space
    cause: disk_full
    why: A file system or a quota is full.
  - pattern: 'Input/output error|Stale file handle|Remote I/O error'
    shows: proof
    symptom: io_error
    cause: storage_error
    why: The storage or the network to it returned an I/O error. The file itself may be intact.
  - pattern: '(cannot (open|read) /.*: (Connection timed out|Transport endpoint is not connected|Cannot send after transport endpoint shutdown))|\[Errno (107|108|110)\] [\w ]+: .{1,3}/'
    shows: proof
    symptom: io_error
    cause: storage_error
    why: An operation on a network file system failed.
  - pattern: 'mismatch between collectives|op\.preamble\.length <= op\.nbytes'
    shows: proof
    symptom: mismatched_collective
    cause: collective_mismatch
    why: Ranks were in different collectives, or in one with tensors of different sizes.
  - pattern: 'server socket has failed to listen'
    shows: proof
    symptom: address_in_use
    cause: rendezvous
    why: The master's port could not be bound, most often because another job on the node is using it.
  - pattern: 'client socket has timed out|RendezvousTimeoutError|Timed out after \d+ seconds waiting for clients'
    shows: proof
    cause: rendezvous
    may_follow: true
    why: The rendezvous at the master's address and port timed out.
  - pattern: 'NVRM: Xid \([^)]*\): (48|64|74|79|94|95)\b|uncorrectable (ECC|NVLink) error|GPU has fallen off the bus'
    shows: proof
    symptom: gpu_fault
    cause: gpu_hardware
    why: The GPU or its link reported a hardware fault.

  # A launcher is killing the remaining ranks, so a later SIGKILL may be part of that cleanup.
  - pattern: '(Sending process|Unable to shutdown process|Terminating process) (?P<pid>\d+) (closing signal|via)'
    shows: cleanup
    why: The launcher killed the remaining ranks.
  - pattern: 'Job step aborted|srun: Terminating (StepId|job step)'
    shows: cleanup
    why: Slurm killed the remaining tasks.

  # Hints.
  - pattern: 'Received (1|Signals\.SIGHUP|SIGHUP) death signal|got signal: 1\b'
    symptom: hung_up
    cause: hangup
    why: The launcher got SIGHUP, as when a terminal or ssh session closes.
  - pattern: 'Received (15|2|Signals\.SIG(TERM|INT)|SIGTERM) death signal|got signal: (15|2)\b'
    symptom: terminated
    cause: [process_killed, preemption]
    why: The launcher got SIGTERM or SIGINT from a person or a scheduler.
  - pattern: 'RESOURCE_EXHAUSTED: Out of memory|CU(BLAS|DNN|SOLVER)_STATUS_ALLOC_FAILED'
    symptom: device_out_of_memory
    cause: [device_oom, host_oom]
    why: A library could not get memory, most likely on the GPU.
  - pattern: 'STEP [\d.]+ ON [\w.-]+ CANCELLED AT'
    cause: process_killed
    may_follow: true
    why: The step was cancelled, by scancel or because a task failed.
  - pattern: '(?i)loader worker .*is killed by signal: Killed'
    symptom: worker_died
    cause: [host_oom, process_killed]
    why: A loader process got SIGKILL. Most often that is the OOM killer, but anyone can send it.
    scenario: ddp_worker_killed
  - pattern: '(?i)loader worker .*is killed by signal: Bus error|Unexpected bus error encountered in worker'
    cause: [shm_exhaustion, storage_error]
    why: SIGBUS in a loader process usually means that /dev/shm is full. A truncated memory-mapped file also causes it.
  - pattern: 'failed \(exitcode: -9\) local_rank: (?P<local_rank>\d+) \(pid: (?P<pid>\d+)|exitcode +: -9 \(pid: (?P<pid2>\d+)|process (?P<local_rank2>\d+) terminated with signal SIGKILL'
    cause: [host_oom, process_killed]
    why: &sigkill A process got SIGKILL. Most often that is the OOM killer, but anyone can send it.
  - pattern: 'error: (?P<node>[\w.-]+): task (?P<task>\d+): Killed|\[rank: (?P<rank2>\d+)\] Child process with PID \d+ terminated with code -9'
    cause: [host_oom, process_killed]
    why: *sigkill
  - pattern: '(^|\d:? )Killed( {2,}|\s*$)|: tasks [\d,-]+: Killed|(exit code|exit status|return code|exited with code):? =? ?(137|-9)\b|signal 9 \(Killed\)|JobState=FAILED ExitCode=\d+:9\b'
    cause: [host_oom, process_killed]
    why: *sigkill
  - pattern: 'failed \(exitcode: -7\) local_rank: (?P<local_rank>\d+)|exitcode +: -7 \(|Bus error'
    cause: [shm_exhaustion, storage_error]
    why: SIGBUS usually means that /dev/shm is full. A truncated memory-mapped file also causes it.
  - pattern: 'CUDA error: (an illegal|device-side assert|misaligned address|unspecified launch failure)|CUDA_ERROR_(ILLEGAL_ADDRESS|ASSERT|LAUNCH_FAILED)|NVRM: Xid'
    symptom: device_error
    cause: [device_error, gpu_hardware]
    why: A kernel failed on the GPU. That is usually the program's own fault.
  - pattern: 'failed \(exitcode: -11\) local_rank: (?P<local_rank>\d+)|exitcode +: -11 \(|error: (?P<node>[\w.-]+): task (?P<task>\d+): Segmentation fault|process (?P<local_rank2>\d+) terminated with signal SIGSEGV|\[rank: (?P<rank2>\d+)\] Child process with PID \d+ terminated with code -11'
    cause: [process_crash, memory_leak]
    why: &sigsegv Native code crashed. If it always crashes after the same epoch, suspect a leak that makes an allocation fail. If it crashes on only one node, suspect that node's RAM.
  - pattern: '(?i)Segmentation fault|(exit code|exit status|return code|exited with code):? =? ?(139|-11)\b|Illegal instruction|(free|malloc|realloc)\(\): (invalid|corrupted|double)|double free or corruption|JobState=\w+ ExitCode=\d+:11\b'
    cause: [process_crash, memory_leak]
    why: *sigsegv
  - pattern: 'PytorchStreamWriter failed|unexpected pos \d+ vs'
    cause: [disk_full, storage_error]
    why: torch.save could not write, and does not say why. A full disk is the usual reason.
  - pattern: 'the checkpoint .* is damaged: '
    symptom: bad_checkpoint
    cause: checkpoint_corruption
    why: A checkpoint is incomplete, or does not match its checksum.
  - pattern: '^(EOFError|OSError: \[Errno 22\]).* \(in torch\.load\)$'
    symptom: bad_checkpoint
    cause: checkpoint_corruption
    why: torch.load reached the end of the file too early.
  - pattern: '\[Errno 22\] Invalid argument\s*$'
    after: 'PyTorchFileReader\('
    cause: [checkpoint_corruption, storage_error]
    why: torch.load raises this on a truncated file of up to 64 KiB.
  - pattern: 'PytorchStreamReader failed'
    symptom: bad_checkpoint
    cause: [checkpoint_corruption, storage_error]
    why: torch.load could not read a file. Either the file is incomplete, or the storage is failing.
  - pattern: 'NET/IB ?: .*(completion|async (fatal )?event)'
    cause: [network, process_killed]
    why: InfiniBand reported an error. The death of a peer process also causes this.
  - pattern: 'can.{1,6}t start new thread|pthread_create failed|Thread creation failed|fork: (retry: )?Resource temporarily'
    cause: [pid_exhaustion, host_oom]
    why: A thread or process could not be started.
  - pattern: 'Address already in use|EADDRINUSE'
    symptom: address_in_use
    cause: rendezvous
    why: A port is taken, often by another job on the node.
  - pattern: 'cannot (open|read) /.*: (No such file or directory|Permission denied)|(FileNotFoundError|PermissionError): \[Errno (2|13)\] [\w ]+: '
    symptom: file_unavailable
    cause: [storage_error, app_error]
    why: A file is missing, or access to it was denied. The path may be wrong, or a file system may not be mounted.
  - pattern: 'checksum mismatch|truncated sample|image file is truncated|corrupted record at|cannot identify image file|broken (PNG file|data stream)'
    symptom: bad_data
    cause: data_corruption
    why: A sample could not be decoded.
  - pattern: 'returned nan values in its|Tensor had NaN values'
    cause: numeric
    why: A check inside the job found a NaN.

  # Consequences. A collective library's broken pipe is a lost peer, so it goes before the others.
  - pattern: 'Watchdog caught collective operation timeout|Timed out waiting|retrieving ncclUniqueId from|NCCL communicator was aborted'
    shows: consequence
    symptom: collective_timeout
    cause: [collective_mismatch, hang, network]
    why: A rank timed out waiting for the others. The rank that reports this is seldom the culprit.
  - pattern: '(gloo|c10d|TCPStore).*Broken pipe'
    shows: consequence
    symptom: peer_disconnected
    cause: &behind_a_lost_peer [host_oom, process_killed, process_crash, preemption, app_error, network]
    why: &lost_peer Another process died first, or the network to it failed.
  - pattern: '(?i)loader worker .*(exited unexpectedly|is killed by signal)'
    shows: consequence
    symptom: worker_died
    cause: [host_oom, process_killed, process_crash]
    why: A loader process died first.
    scenario: ddp_worker_killed
  - pattern: 'Broken pipe|\bEOFError\b|unexpected EOF on the connection|Connection(Reset|Refused)Error'
    shows: consequence
    symptom: broken_pipe
    cause: [host_oom, process_killed, hangup, ipc_broken]
    why: The process at the other end died first, such as a loader's manager or the trainer.
    scenario: loader_broken_pipe
  - pattern: 'Connection closed by (remote )?peer \[?(?P<peer>[\w.:-]+(\]:\d+|<\d+>)?)|\[(?P<peer2>[\w.:-]+\]:\d+): Connection reset by peer'
    shows: consequence
    symptom: peer_disconnected
    cause: *behind_a_lost_peer
    why: *lost_peer
  - pattern: 'Failed to recv, got 0 bytes'
    shows: consequence
    symptom: peer_disconnected
    cause: *behind_a_lost_peer
    why: The process that hosts the TCPStore, usually rank 0 or its launcher, died first.
  - pattern: 'Socket closed'
    shows: consequence
    symptom: peer_disconnected
    cause: *behind_a_lost_peer
    why: *lost_peer
    scenario: cache_overflow
  - pattern: 'Connection (closed|reset) by (remote )?peer|remote process exited or there was a network error|JAX distributed service detected fatal errors|failed to connect to all addresses'
    shows: consequence
    symptom: peer_disconnected
    cause: *behind_a_lost_peer
    why: *lost_peer
  - pattern: 'ChildFailedError|ProcessExitedException|ProcessRaisedException|CalledProcessError|Exited with exit code'
    shows: consequence
    why: A launcher reports that one of its processes failed.

  # Facts.
  - pattern: '\brank      : (?P<rank>\d+) \(local_rank: '
    shows: context
  - pattern: '-- Process (?P<reported_rank>\d+) terminated with the following error'
    shows: context
  - pattern: '\bhost      : (?P<node>[\w.-]+)'
    shows: context
  - pattern: '(?i)(world_size|world size|nranks)["'':= ]+(?P<world>\d+)|Starting with (?P<world2>\d+) processes'
    shows: context
  - pattern: 'is connected to (?P<peers>\d+) peer ranks'
    shows: context

  # Any other exception.
  - pattern: '^(\S*\d\S*:| *\S*\d\S* +){0,3}([a-z_][\w.]*\.)?([A-Z]\w*)?(Error: |Exception: )'
    cause: app_error
    why: The program stopped with an error of its own.
  - pattern: '^(\[[\w,]+\]: ?| *\d+: )*(AssertionError|NotImplementedError|StopIteration)\s*$'
    cause: app_error
    why: The program stopped with an error of its own.
  - pattern: 'Aborted +\(core dumped\)'
    cause: process_crash
    may_follow: true
    why: The program aborted, as C++ does on an uncaught exception.
