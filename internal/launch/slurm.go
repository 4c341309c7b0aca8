package launch

import (
	"errors"
	"strconv"
	"strings"
)

// readSrun reads a step's variables. A batch script's own shell has SLURM_PROCID and SLURM_NTASKS
// too, but is no step and no rank.
func readSrun(env *environment, p *Place) {
	env.readRank(p, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS")
	const perNode, nodes = "SLURM_STEP_TASKS_PER_NODE", "SLURM_STEP_NODELIST"
	if env.has(perNode) && env.has("SLURM_NODEID") {
		p.LocalSize = tasksOnNode(env.text(perNode), env.number("SLURM_NODEID", 0, MaxRanks-1))
		if p.LocalSize < 1 || p.LocalSize > p.Size {
			p.LocalSize = 0
			env.refuse(perNode, "it must count the tasks of every node, as 4(x2),3 does")
		}
	}
	// A script that was submitted from within a step inherits that step's variables, but is its node's only task.
	if env.text("ENVIRONMENT") == "BATCH" && env.text("SLURM_GTIDS") == "0" && p.LocalSize > 1 {
		*p = alone
		return
	}
	env.readLocal(p, "SLURM_LOCALID", "")
	p.Job = "slurm-" + env.text("SLURM_JOB_ID") + "." + env.text("SLURM_STEP_ID")
	if restarts := env.text("SLURM_RESTART_COUNT"); restarts != "" {
		p.Job += "-" + restarts
	}
	host, err := firstNode(env.text(nodes))
	if err != nil && env.has(nodes) {
		env.refuse(nodes, err.Error())
	}
	p.meetAt(host, 0)
}

// tasksOnNode reads one node's count from a list such as "4(x2),3". It returns 0 if the list has none.
func tasksOnNode(list string, node int) int {
	for item := range strings.SplitSeq(list, ",") {
		tasks, times, repeated := strings.Cut(item, "(x")
		nodes, err := strconv.Atoi(strings.TrimSuffix(times, ")"))
		if !repeated {
			nodes = 1
		} else if err != nil || nodes < 1 {
			return 0
		}
		if node < nodes {
			if count, err := strconv.Atoi(tasks); err == nil {
				return count
			}
			return 0
		}
		node -= nodes
	}
	return 0
}

const maxHostName = 255

var errNodeList = errors.New("it must list nodes, as gpu[08-11,15],login1 does")

// firstNode returns the first host of a compressed list: rack1-n08 of "rack[1-2]-n[08-11,15],login1".
func firstNode(list string) (string, error) {
	var host strings.Builder
	for {
		end := strings.IndexFunc(list, func(c rune) bool { return !isHostChar(c) })
		if end < 0 {
			end = len(list)
		}
		host.WriteString(list[:end])
		if list = list[end:]; list == "" || list[0] == ',' {
			break
		}
		inside, opened := strings.CutPrefix(list, "[")
		ranges, rest, closed := strings.Cut(inside, "]")
		if !opened || !closed || !areRanges(ranges) {
			return "", errNodeList
		}
		host.WriteString(ranges[:strings.IndexAny(ranges+",", ",-")]) // as written, with its zeros
		list = rest
	}
	if host.Len() == 0 || host.Len() > maxHostName {
		return "", errNodeList
	}
	return host.String(), nil
}

func isHostChar(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.ContainsRune("-._", c)
}

func areRanges(text string) bool {
	isNumber := func(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
	for item := range strings.SplitSeq(text, ",") {
		if from, to, isRange := strings.Cut(item, "-"); !isNumber(from) || isRange && !isNumber(to) {
			return false
		}
	}
	return true
}
