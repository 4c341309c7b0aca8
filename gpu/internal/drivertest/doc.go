// Package drivertest tests a GPU back end against its double, through the contract of
// [device.Driver], and its constants and layouts against the vendor's header.
package drivertest
