package program

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

var self, _ = os.Executable()

// TestMain lets the first argument turn the test binary into a small program.
func TestMain(m *testing.M) {
	switch strings.Join(os.Args[1:min(2, len(os.Args))], "") {
	case "print":
		fmt.Print(strings.Join(os.Args[2:], "\n"))
	case "sleep":
		time.Sleep(time.Minute)
	case "flags":
		fmt.Print(attributes(Command(context.Background(), self)).CreationFlags)
	case "start": // MANNER, once a line is typed. It prints the child's id, and stays.
		_, _ = fmt.Scanln()
		child := Command(context.Background(), self, "sleep")
		if os.Args[2] == "detached" {
			Detach(child)
		}
		if err := child.Start(); err != nil {
			panic(err)
		}
		fmt.Println(child.Process.Pid, CanDetach())
		time.Sleep(time.Minute)
	default:
		m.Run()
	}
}

func TestFindTakesOnlyProgramsOnThePath(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(t.TempDir())
	t.Setenv("PATH", ".;"+dir)
	t.Setenv("PATHEXT", ".JS;.EXE;.CMD")
	for _, path := range []string{"pi.js", "pi.exe", filepath.Join(dir, "pi.js"), filepath.Join(dir, "pi.cmd")} {
		Write(t, path, "")
	}
	if got, err := Find("pi"); got != filepath.Join(dir, "pi.cmd") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestABatchFilePassesItsArgumentsOn(t *testing.T) {
	script := filepath.Join(t.TempDir(), "My Tools", "pi.cmd")
	Write(t, script, `@"`+self+`" print %*`+"\r\n")
	for _, arg := range []string{"plain", "two words", `C:\dir\`, `C:\R & D\a.ts`, `say "hi" | more`, "%OS%", "会话"} {
		t.Run(arg, func(t *testing.T) {
			if arg == "%OS%" {
				skipUnderWine(t, "Wine 8's cmd.exe drops an unknown variable from its command line")
			}
			if got, err := Command(t.Context(), script, arg).Output(); string(got) != arg {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestShellTakesAPathAndArguments(t *testing.T) {
	if got, err := Shell(t.Context(), `"`+self+`" print "a b" -R`).Output(); string(got) != "a b\n-R" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAProcessWithNoConsoleOpensNoWindow(t *testing.T) {
	cmd := exec.Command(self, "flags")
	attributes(cmd).CreationFlags = windows.DETACHED_PROCESS
	if got, err := cmd.Output(); string(got) != fmt.Sprint(windows.CREATE_NO_WINDOW) {
		t.Errorf("got the flags %s, %v", got, err)
	}
}

// startFamily starts a parent, which starts a child after prepare has run.
func startFamily(t *testing.T, manner string, prepare func(parent windows.Handle)) (parent *exec.Cmd, childEnds func() bool, canDetach bool) {
	parent = exec.Command(self, "start", manner)
	input, _ := parent.StdinPipe()
	output, _ := parent.StdoutPipe()
	Must(t, parent.Start())
	t.Cleanup(func() { _, _ = parent.Process.Kill(), parent.Wait() })
	Must(t, parent.Process.WithHandle(func(handle uintptr) { prepare(windows.Handle(handle)) }))
	fmt.Fprintln(input)
	var pid uint32
	_, err := fmt.Fscan(output, &pid, &canDetach)
	Must(t, err)
	child, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, pid)
	Must(t, err)
	t.Cleanup(func() { _, _ = windows.TerminateProcess(child, 1), windows.CloseHandle(child) })
	return parent, func() bool {
		event, _ := windows.WaitForSingleObject(child, 2000)
		return event == windows.WAIT_OBJECT_0
	}, canDetach
}

// A login through sshd is such a job.
func TestADetachedCommandLeavesAJobThatLetsIt(t *testing.T) {
	for limit, leaves := range map[uint32]bool{windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK: true, 0: false} {
		job, err := windows.CreateJobObject(nil, nil)
		Must(t, err)
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | limit
		_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		Must(t, err)
		_, childEnds, canDetach := startFamily(t, "detached", func(parent windows.Handle) { Must(t, windows.AssignProcessToJobObject(job, parent)) })
		Must(t, windows.CloseHandle(job))
		if ended := childEnds(); ended == leaves || canDetach != leaves {
			t.Errorf("with the limit %#x: the child has ended: %v; CanDetach: %v", limit, ended, canDetach)
		}
	}
}

func skipUnderWine(t *testing.T, why string) {
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil {
		t.Skip(why)
	}
}

func TestKillTreeEndsTheChildren(t *testing.T) {
	skipUnderWine(t, "Wine 8's taskkill has no /T")
	parent, childEnds, _ := startFamily(t, "attached", func(windows.Handle) {})
	if KillTree(parent); !childEnds() {
		t.Error("the child still runs")
	}
}

func TestLineIsForPowerShell(t *testing.T) {
	for want, words := range map[string][]string{
		`C:\Users\RUNNER~1\pi-valet.exe resume D:\a.jsonl`: {`C:\Users\RUNNER~1\pi-valet.exe`, "resume", `D:\a.jsonl`},
		`& 'C:\My Tools\pi-valet.exe' status`:              {`C:\My Tools\pi-valet.exe`, "status"},
		"pi '$a`n' 'it''s' 'it’’s' '@a' '~' 'a,b'":         {"pi", "$a`n", "it's", "it’s", "@a", "~", "a,b"},
	} {
		if got := Line(words[0], words[1:]...); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
