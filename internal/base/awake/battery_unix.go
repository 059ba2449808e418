//go:build unix

package awake

import (
	"context"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/program"
)

// onBattery is false where the system does not tell.
func onBattery() bool {
	if runtime.GOOS == "darwin" {
		return pmsetSaysBattery()
	}
	return suppliesSayBattery(os.DirFS("/sys/class/power_supply"))
}

func pmsetSaysBattery() bool {
	ctx, cancel := context.WithTimeout(context.Background(), keeperPatience)
	defer cancel()
	output, _ := program.Command(ctx, "pmset", "-g", "ps").Output()
	source, _, _ := strings.Cut(string(output), "\n")
	return strings.Contains(source, "Battery Power") || strings.Contains(source, "UPS Power")
}

// suppliesSayBattery reads Linux's list of power supplies, which also has the batteries of mice and headsets.
func suppliesSayBattery(supplies fs.FS) (drains bool) {
	entries, _ := fs.ReadDir(supplies, ".")
	for _, supply := range entries {
		read := func(attribute string) string {
			value, _ := fs.ReadFile(supplies, supply.Name()+"/"+attribute)
			return strings.TrimSpace(string(value))
		}
		switch online := read("online"); {
		case read("scope") == "Device":
		case read("type") == "Battery":
			drains = drains || read("status") == "Discharging"
		case online != "" && online != "0":
			return false
		}
	}
	return drains
}
