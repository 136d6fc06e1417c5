// Command nodejoin finds and mends what keeps Karpenter's nodes from joining an EKS cluster.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/nodejoin/nodejoin/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for an orderly end; a second one kills.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
