package launch

import (
	"cmp"
	"hash/fnv"
	"net"
	"strconv"
)

const (
	loopback = "127.0.0.1"
	// Linux gives outgoing connections the ports from 32768 to 60999, unless it is told otherwise.
	firstPort, ports = 61000, 65536 - 61000
)

// meetAt implies a rendezvous on rank 0's host, if that is known, at a port that the job's name gives.
func (p *Place) meetAt(host string, taken int) {
	if p.allLocal() {
		host = loopback
	}
	if host == "" || p.Job == "" {
		return
	}
	hash := fnv.New32a()
	hash.Write([]byte(p.Job))
	offset := int(hash.Sum32() % ports)
	if firstPort+offset == taken {
		offset = (offset + 1) % ports
	}
	p.Rendezvous = net.JoinHostPort(host, strconv.Itoa(firstPort+offset))
}

func readTorchrun(env *environment, p *Place) {
	env.readRank(p, "RANK", "WORLD_SIZE")
	env.readLocal(p, "LOCAL_RANK", "LOCAL_WORLD_SIZE")
	held := env.number("MASTER_PORT", 1, 65535) // by torchrun's own store
	p.Job = "torchrun-" + env.text("TORCHELASTIC_RUN_ID") + "-" + strconv.Itoa(held)
	if p.allLocal() { // each host's agent has a count of its own
		p.Job += "-" + cmp.Or(env.text("TORCHELASTIC_RESTART_COUNT"), "0")
	}
	p.meetAt(env.text("MASTER_ADDR"), held)
}

func readOpenMPI(env *environment, p *Place) {
	env.readRank(p, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")
	env.readLocal(p, "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE")
	p.Job = env.text("PMIX_NAMESPACE")
	p.meetAt("", 0)
}

// readHydra names a job on one host after the proxy that started its ranks, since Hydra's
// variables hold no name. The proxy made the socket in PMI_FD, whatever wrappers lie between.
func readHydra(env *environment, p *Place) {
	env.readRank(p, "PMI_RANK", "PMI_SIZE")
	env.readLocal(p, "MPI_LOCALRANKID", "MPI_LOCALNRANKS")
	if fd, err := strconv.Atoi(env.text("PMI_FD")); err == nil && p.allLocal() {
		if proxy, known := socketMaker(fd); known {
			p.Job = "hydra-" + strconv.Itoa(proxy)
		}
	}
	p.meetAt("", 0)
}

func readKubernetes(env *environment, p *Place) {
	if !env.has(SizeVar) {
		env.refuse(SizeVar, "an indexed Job does not tell its pods how many they are; set it to the Job's completions")
	}
	env.readRank(p, "JOB_COMPLETION_INDEX", SizeVar)
}
