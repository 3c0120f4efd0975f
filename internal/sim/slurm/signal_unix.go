//go:build unix

package slurm

import (
	"os"
	"os/signal"
	"syscall"
)

func notifyOfWarning(c chan<- os.Signal) { signal.Notify(c, syscall.SIGUSR1) }
