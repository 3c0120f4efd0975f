package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/cuda/internal/driver"
	"github.com/ridgeless/ridgeless/cuda/internal/toolkit"
)

// A Card is a GPU as the driver describes it.
type Card struct {
	Index      int // among the visible GPUs
	Name       string
	Capability int     // the compute capability, as 10·major + minor
	Memory     int64   // bytes in all
	Flops      float64 // peak float64 operations a second, in matrix products
	Flops32    float64 // the same in float32, without tensor cores
	Bandwidth  float64 // peak bytes a second, in its own memory

	device        driver.Device
	driverVersion int
}

// ID returns "cuda:N".
func (c Card) ID() string { return fmt.Sprintf("cuda:%d", c.Index) }

// Absent reports whether an error of [Cards] says only that the machine has no NVIDIA GPU to use.
func Absent(err error) bool {
	return errors.Is(err, driver.ErrNoDriver) || errors.Is(err, driver.ErrNoDevice)
}

// Cards lists the visible GPUs, or says why there is none. It starts the driver,
// but makes no context and loads no other library.
func Cards() ([]Card, error) {
	if err := driver.Init(); err != nil {
		return nil, err
	}
	version, err := driver.Version()
	if err != nil {
		return nil, err
	}
	if version < 12000 {
		return nil, fmt.Errorf("the NVIDIA driver runs CUDA %s, and 12.0 is needed: update it to 525 or later", release(version))
	}
	count, err := driver.DeviceCount()
	if err != nil || count == 0 {
		return nil, cmp.Or(err, driver.ErrNoDevice)
	}
	cards := make([]Card, count)
	for i := range cards {
		cards[i] = Card{Index: i, driverVersion: version}
		if err := cards[i].describe(); err != nil {
			return nil, err
		}
	}
	return cards, nil
}

func release(version int) string { return fmt.Sprintf("%d.%d", version/1000, version%1000/10) }

func (c *Card) describe() (err error) {
	if c.device, err = driver.GetDevice(c.Index); err != nil {
		return err
	}
	if c.Name, err = c.device.Name(); err != nil {
		return err
	}
	c.Memory, err = c.device.TotalMemory()
	attribute := func(a driver.Attribute) float64 {
		value, failure := c.device.Attribute(a)
		err = cmp.Or(err, failure)
		return float64(max(value, 0))
	}
	c.Capability = int(10*attribute(driver.CapabilityMajor) + attribute(driver.CapabilityMinor))
	// Virtual and integrated GPUs may give 0 for a clock.
	hertz := 1e3 * cmp.Or(attribute(driver.ClockKHz), 1e6)
	cycles := attribute(driver.Multiprocessors) * hertz
	c.Flops = cycles * flopsPerCycle(c.Capability, max(attribute(driver.Float32To64), 2))
	c.Flops32 = cycles * flopsPerCycle(c.Capability, 1)
	c.Bandwidth = cmp.Or(2e3*attribute(driver.MemoryClockKHz)*attribute(driver.MemoryBusBits)/8, 100e9)
	return err
}

// flopsPerCycle returns a multiprocessor's float64 rate, given how many times
// faster it is in float32.
func flopsPerCycle(capability int, ratio float64) float64 {
	lanes := 128.0 // of float32, each doing one fused multiply-add
	if capability == 60 || capability >= 70 && capability <= 80 {
		lanes = 64
	}
	if (capability == 80 || capability == 90) && ratio == 2 {
		lanes *= 2 // the tensor cores of the A100 and the H100 take float64
	}
	return 2 * lanes / ratio
}

// Cubes is a guess at how many of [backend.Cost.Cubes] the card does in a second. The
// eigensolver is bound by memory, unless float64 is slow. At 3 TB/s this gives order
// 5000 half a second.
func (c Card) Cubes() float64 {
	const bytesPerCube, flopsPerCube = 12, 20
	return min(c.Bandwidth/bytesPerCube, c.Flops/flopsPerCube)
}

// toolkits returns the installations of CUDA that can drive all the cards, the preferred first.
func toolkits(cards []Card) []toolkit.Choice {
	majors := []int{13, 12}
	if slices.ContainsFunc(cards, func(c Card) bool { return c.driverVersion < 13000 || c.Capability < 75 }) {
		majors = []int{12}
	}
	if slices.ContainsFunc(cards, func(c Card) bool { return c.Capability >= 100 }) {
		// Older libraries have no native code for these, and the driver must compile theirs.
		return []toolkit.Choice{{Majors: majors, Least: 12080}, {Majors: []int{12}}}
	}
	return []toolkit.Choice{{Majors: majors}}
}
