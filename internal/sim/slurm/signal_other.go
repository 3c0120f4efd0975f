//go:build !unix

package slurm

import "os"

// notifyOfWarning does nothing where there is no USR1, and no Slurm to send it.
func notifyOfWarning(chan<- os.Signal) {}
