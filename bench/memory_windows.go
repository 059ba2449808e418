package main

import (
	"math"
	"os"
)

// peakMB is unknown on Windows, and meets no target.
func peakMB(*os.ProcessState) float64 { return math.NaN() }
