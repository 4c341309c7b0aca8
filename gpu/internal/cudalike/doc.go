// Package cudalike is what the CUDA and ROCm back ends share: HIP copies most of CUDA's driver
// interface, down to the arguments and the constants.
package cudalike
