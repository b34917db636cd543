#!/usr/bin/env bash
# Runs a command with MPI kept to shared memory and loopback, as any user and on any number of
# cores. Usage: locally.sh mpirun -n 4 PROGRAM
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_plm=isolated OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_hwloc_base_binding_policy=none HWLOC_COMPONENTS=-gl,-opencl
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# Containers often forbid the ptrace rights that a single copy needs.
export OMPI_MCA_btl_vader_single_copy_mechanism=none
# The same for MPICH.
export UCX_TLS=self,posix HYDRA_LAUNCHER=fork HYDRA_IFACE=lo
# Launchers that run at the same time would make and remove one folder, and now and then fail.
export OMPI_MCA_orte_top_session_dir=${TMPDIR:-/tmp}/kprof-launcher.$$
exec "$@"
