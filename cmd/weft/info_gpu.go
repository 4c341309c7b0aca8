package main

import (
	"cmp"
	"fmt"
	"io"

	_ "github.com/weft/weft/gpu" // adds the back ends
	"github.com/weft/weft/internal/device"
)

type gpuInfo struct {
	Backends []gpuBackend `json:"backends"`
	Paths    []gpuPath    `json:"paths"`
}

type gpuBackend struct {
	Name     string      `json:"name"`
	Library  string      `json:"library"`
	Unusable string      `json:"unusable,omitempty"` // why, if it is
	Devices  []gpuDevice `json:"devices,omitempty"`
	trackRecord
}

type gpuDevice struct {
	Name   string `json:"name"`
	Model  string `json:"model"`
	BusID  string `json:"bus_id,omitempty"`
	Memory uint64 `json:"memory_bytes"`
}

type gpuPath struct {
	Name    string `json:"name"`
	Between string `json:"between"`
	trackRecord
}

// trackRecord says what weft's own tests have run on, whatever this host has.
type trackRecord struct {
	OnHardware bool   `json:"has_run_on_hardware"`
	RunOn      string `json:"has_run_on"`
}

func (r trackRecord) String() string {
	if r.OnHardware {
		return "has run on " + r.RunOn
	}
	return "has run on " + r.RunOn + ", but not on hardware"
}

// These repeat the tables of docs/gpu.md. Change them together.
var (
	onItsDouble = trackRecord{RunOn: "a double of the library"}
	onStandIns  = trackRecord{RunOn: "a fake device and the libraries' doubles"}

	gpuBackends = map[string]gpuBackend{
		"cuda": {Library: "libcuda", trackRecord: onItsDouble},
		"rocm": {Library: "libamdhip64", trackRecord: onItsDouble},
		"ze":   {Library: "libze_loader", trackRecord: onItsDouble},
	}
	gpuPaths = []gpuPath{
		{"inline", "any two buffers, up to 8 KiB", onStandIns},
		{"copy", "GPU buffers in one process", onStandIns},
		{"ipc", "GPU buffers on one host", onStandIns},
		{"gpudirect", "any two, over RDMA", trackRecord{RunOn: "a fake device with a double of libibverbs"}},
		{"staged", "all others", onStandIns},
	}
)

func gatherGPUs() gpuInfo {
	info := gpuInfo{Paths: gpuPaths}
	for _, backend := range device.Backends() {
		info.Backends = append(info.Backends, describeBackend(backend))
	}
	return info
}

func describeBackend(backend device.Backend) gpuBackend {
	described := gpuBackends[backend.Name()]
	described.Name = backend.Name()
	devices, err := backend.Devices()
	switch {
	case err != nil:
		described.Unusable = err.Error()
	case len(devices) == 0:
		described.Unusable = "its driver reports no device"
	}
	for i, d := range devices {
		described.Devices = append(described.Devices, gpuDevice{device.Name(backend, i), d.Model, d.BusID, d.Memory})
	}
	return described
}

func (g gpuInfo) print(table io.Writer) {
	var devices []gpuDevice
	fmt.Fprintln(table, "\nGPU BACK END\tUSABLE\tDETAIL")
	for _, b := range g.Backends {
		fmt.Fprintf(table, "%s\t%s\n\t\t%s\n", b.Name, usability(b.Unusable, b.Library+" is loaded"), b.trackRecord)
		devices = append(devices, b.Devices...)
	}
	if len(devices) > 0 {
		fmt.Fprintln(table, "\nGPU\tMODEL\tMEMORY\tBUS")
	}
	for _, d := range devices {
		fmt.Fprintf(table, "%s\t%s\t%.1f GiB\t%s\n", d.Name, d.Model, float64(d.Memory)/(1<<30), cmp.Or(d.BusID, "-"))
	}
	fmt.Fprintln(table, "\nGPU PATH\tBETWEEN\tDETAIL")
	for _, p := range g.Paths {
		fmt.Fprintf(table, "%s\t%s\t%s\n", p.Name, p.Between, p.trackRecord)
	}
}
