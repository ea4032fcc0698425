package criu

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestAKilledWorkerLeavesNoHelper(t *testing.T) {
	output, held, _ := os.Pipe()
	defer output.Close()
	command := exec.Command("sh", "-c", "sleep 60 & echo; wait")
	command.Stdout = held
	exited, err := startGroup(command)
	if held.Close(); err != nil {
		t.Fatal(err)
	}
	output.SetDeadline(time.Now().Add(20 * time.Second))
	output.Read(make([]byte, 1))
	command.Process.Kill()
	if _, err := io.ReadAll(output); err != nil {
		t.Error("the helper still holds the pipe:", err)
	}
	<-exited
}
